import { type MessageFilter, type ReviewAction, type ReviewOptions, states } from "@outbox/core";
import { type Command, Option } from "commander";
import { apiClient } from "../api-client.ts";
import { exit, reportError } from "../exit.ts";
import { detailLines, listLines, outcomeLines } from "../output/messages.ts";
import { dim, print } from "../output/print.ts";
import { define, run } from "./define.ts";
import { addSendCommand } from "./send.ts";

const sampleId = "01a4f2c8-7b1e-7c3a-9d52-6f0e8a1b2c3d";

export function addMessageCommands(program: Command): void {
  program.commandsGroup("Send (with OUTBOX_TOKEN):");
  addSendCommand(program);
  define(program, "show <id>", "Show a message and its history", `show ${sampleId}`).action(
    run(async (context, id: string) => {
      const message = await apiClient(context, "operator").get(id);
      print(context, message, () => detailLines(message));
    }),
  );
  define(program, "list", "List messages, newest first", "list --state dead")
    .addOption(new Option("--state <state>", "in this state").choices(states))
    .option("--review", "waiting for an operator: dead, bounced or unconfirmed")
    .option("--agent <name>", "drafted by this agent")
    .option("--to <recipient>", "to this address or number, also as cc or bcc")
    .option("--key <key>", "with this idempotency key")
    .option("--kind <kind>", "of this kind")
    .option("--limit <count>", "at most this many (default: 50)")
    .option("--cursor <cursor>", "continue an earlier list")
    .action(
      run(async (context, filter: MessageFilter) => {
        const page = await apiClient(context, "operator").list(filter);
        const more = page.cursor ? [dim(`There are more. Add: --cursor ${page.cursor}`)] : [];
        print(context, page, () =>
          page.messages.length > 0 ? [...listLines(page.messages), ...more] : ["No messages match."],
        );
      }),
    );
  addReviewCommand(program, "cancel", "Stop a message that has not been handed over");

  program.commandsGroup("Review (with an operator's OUTBOX_TOKEN):");
  addReviewCommand(program, "retry", "Send a dead letter again, to those who have no copy").option(
    "--accept-duplicate",
    "resend an unconfirmed message, although it may have arrived",
  );
  addReviewCommand(program, "approve", "Release a held or blocked message");
  addReviewCommand(program, "confirm", "Record your word that an unconfirmed message was sent");
  addReviewCommand(program, "discard", "Close a review without sending");
}

function addReviewCommand(program: Command, action: ReviewAction, description: string): Command {
  return define(program, `${action} <id...>`, description, `${action} ${sampleId}`)
    .option("--note <text>", "goes into the history")
    .action(
      run(async (context, ids: string[], options: ReviewOptions) => {
        const outbox = apiClient(context, "operator");
        let exitCode: number = exit.done;
        // One that cannot be acted on does not hold up the others.
        for (const id of ids) {
          try {
            const message = await outbox.review(id, action, options);
            print(context, message, () => outcomeLines(message));
          } catch (error) {
            exitCode = reportError(context.json, error);
          }
        }
        return exitCode;
      }),
    );
}
