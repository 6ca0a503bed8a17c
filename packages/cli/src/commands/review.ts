import type { Outbox } from "@outbox/client";
import { type MessageDetail, Refusal, type ReviewAction, type ReviewOptions } from "@outbox/core";
import { actionWords, type BulkRequest, type BulkResult, type Correction, type ReviewGroup } from "@outbox/core/review";
import type { Command } from "commander";
import { apiClient } from "../api-client.ts";
import { agrees } from "../ask.ts";
import type { Context } from "../context.ts";
import { exit, reportError } from "../exit.ts";
import { outcomeLines } from "../output/messages.ts";
import { print } from "../output/print.ts";
import { bulkLines, groupLines } from "../output/review.ts";
import { withCriteria } from "./criteria.ts";
import { define, run } from "./define.ts";

export const sampleId = "01a4f2c8-7b1e-7c3a-9d52-6f0e8a1b2c3d";

type ActionOptions = Omit<BulkRequest, "ids" | "countedAt"> & ReviewOptions & { yes?: boolean };

export function addReviewCommands(program: Command): void {
  define(program, "review", "Show what waits for a person, by cause, with the likely fix", "review").action(
    run(async (context) => {
      const outbox = apiClient(context, "operator");
      const answer = await outbox.request<{ groups: ReviewGroup[] }>({ method: "GET", path: "/v1/review" });
      print(context, answer, () => groupLines(answer.groups));
    }),
  );
  addActionCommand(
    program,
    "retry",
    "Send dead letters again, to those who have no copy",
    "--code mailbox_full --dry-run",
  ).option("--accept-duplicate", "resend an unconfirmed message that is named by id, although it may have arrived");
  addActionCommand(program, "approve", "Release held or blocked messages", sampleId);
  addActionCommand(program, "confirm", "Record your word that unconfirmed messages were sent", sampleId);
  addActionCommand(program, "discard", "Close reviews without sending", "--state dead --agent support-bot");
  define(
    program,
    "correct <id>",
    "Send a dead or bounced message to the right recipient",
    `correct ${sampleId} --to ana@example.com`,
  )
    .requiredOption("--to <recipient>", "the right address or number")
    .option("--replace <recipient>", "the wrong one, if several failed")
    .option("--note <text>", "goes into the history")
    .option("--dry-run", "show the message that this would make, and change nothing")
    .action(
      run(async (context, id: string, body: Correction) => {
        const path = `/v1/messages/${encodeURIComponent(id)}/correct`;
        const message = await apiClient(context, "operator").request<MessageDetail>({ method: "POST", path, body });
        print(context, message, () =>
          body.dryRun
            ? [`The new message to ${message.recipients[0]?.address} would be ${message.state}.`]
            : outcomeLines(message),
        );
        return message.state === "blocked" ? exit.refused : exit.done;
      }),
    );
}

export function addActionCommand(
  program: Command,
  action: ReviewAction,
  description: string,
  example: string,
): Command {
  return withCriteria(define(program, `${action} [id...]`, description, `${action} ${example}`))
    .option("--all", "every message that it applies to")
    .option("--dry-run", "count and list them, and change nothing")
    .option("--yes", "with a filter, do not ask first")
    .option("--note <text>", "goes into the history")
    .action(
      run(async (context, ids: string[], { acceptDuplicate, dryRun, note, yes, ...filter }: ActionOptions) => {
        const outbox = apiClient(context, "operator");
        if (ids.length > 0 === Object.keys(filter).length > 0) {
          throw new Refusal("invalid", "Give either ids, or a filter such as --code or --all.", {
            fix: "See what waits: outbox review",
          });
        }
        if (ids.length > 0) return actOnEach(context, outbox, action, ids, { acceptDuplicate, dryRun, note });
        if (acceptDuplicate) {
          throw new Refusal("invalid", "An unconfirmed message is never resent by a filter.", {
            fix: "Name each one: outbox retry ID --accept-duplicate",
          });
        }
        return actOnMatching(context, outbox, action, { ...filter, dryRun, note }, yes);
      }),
    );
}

/** One that cannot be acted on does not hold up the others. */
async function actOnEach(
  context: Context,
  outbox: Outbox,
  action: ReviewAction,
  ids: string[],
  options: ReviewOptions,
): Promise<number> {
  let exitCode: number = exit.done;
  for (const id of ids) {
    try {
      const message = await outbox.review(id, action, options);
      print(context, message, () =>
        options.dryRun ? [`Would ${action} ${id}, which would then be ${message.state}.`] : outcomeLines(message),
      );
    } catch (error) {
      exitCode = reportError(context.json, error);
    }
  }
  return exitCode;
}

async function actOnMatching(
  context: Context,
  outbox: Outbox,
  action: ReviewAction,
  request: BulkRequest,
  yes = false,
): Promise<number> {
  const post = async (extra: BulkRequest): Promise<BulkResult> => {
    const body = { ...request, ...extra };
    const result = await outbox.request<BulkResult>({ method: "POST", path: `/v1/review/${action}`, body });
    print(context, result, () => bulkLines(result));
    return result;
  };
  if (request.dryRun || yes || context.json || !process.stdin.isTTY || !process.stdout.isTTY) {
    await post({});
    return exit.done;
  }
  const { count, countedAt } = await post({ dryRun: true });
  if (count === 0) return exit.done;
  if (!(await agrees(`${actionWords[action].verb} ${count === 1 ? "it" : "them"}? [y/N] `))) return exit.failed;
  await post({ countedAt });
  return exit.done;
}
