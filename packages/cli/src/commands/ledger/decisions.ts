import type { NewDecision, OnceAnswer } from "@outbox/core";
import type { Command } from "commander";
import { apiClient } from "../../api-client.ts";
import { exit, reportError } from "../../exit.ts";
import { print, printError } from "../../output/print.ts";
import { define, repeated, run, wholeNumber } from "../define.ts";
import { guardPatience, span } from "./options.ts";

interface AddOptions extends Pick<NewDecision, "reason" | "reconsider" | "tombstone"> {
  forbid?: string[];
  forbidKind?: string[];
}

export function addDecisionCommands(program: Command): void {
  const example = 'decision add old-dashboard --tombstone --reason "Replaced by the console" --forbid "dashboard/**"';
  const decision = define(program, "decision", "Lock decisions, so that no agent undoes them", example);

  define(decision, "add <subject>", "Lock a decision, for every agent", example)
    .requiredOption("--reason <text>", "why")
    .option("--forbid <glob>", "an action or path; may be repeated (default: the subject)", repeated)
    .option("--forbid-kind <kind>", "as an operator: a kind of message; may be repeated", repeated)
    .option("--reconsider <text>", "the condition for reconsidering it")
    .option("--tombstone", "it records something that was removed on purpose")
    .action(
      run(async (context, subject: string, { forbid, forbidKind, ...rest }: AddOptions) => {
        const { ledger } = apiClient(context, forbidKind ? "operator" : "agent");
        const locked = await ledger.decide({ subject, forbids: forbid, kinds: forbidKind, ...rest });
        const { describeDecision } = await import("@outbox/core/ledger");
        print(context, locked, () => [describeDecision(locked)]);
      }),
    );

  define(
    decision,
    "check <target...>",
    "Exits 3 if an action or path is forbidden, or if that cannot be known",
    "decision check dashboard/index.html",
  ).action(
    run(async (context, words: string[]) => {
      try {
        const check = await apiClient(context, "agent").with(guardPatience).ledger.check(words.join(" "));
        const { checkSummary } = await import("@outbox/core/ledger");
        print(context, check, () => checkSummary(check));
        return check.allowed ? exit.done : exit.refused;
      } catch (error) {
        // Also for a script that looks only for 3.
        reportError(context.json, error);
        return exit.refused;
      }
    }),
  );

  define(decision, "list", "List the locked decisions", "decision list")
    .option("--all", "the lifted ones too")
    .action(
      run(async (context, { all }: { all?: boolean }) => {
        const page = await apiClient(context, "operator").ledger.decisions(all);
        const { decisionLines } = await import("../../output/ledger.ts");
        print(context, page, () => decisionLines(page.decisions));
      }),
    );

  define(decision, "export", "Print the locked decisions as Markdown", "decision export > DECISIONS.md")
    .option("--all", "the lifted ones too")
    .action(
      run(async (context, { all }: { all?: boolean }) => {
        const { decisions } = await apiClient(context, "operator").ledger.decisions(all);
        const markdown = (await import("@outbox/core/ledger")).decisionsMarkdown(decisions);
        print(context, { markdown }, () => markdown.trimEnd().split("\n"));
      }),
    );

  define(decision, "lift [subject]", "As an operator: lift a subject's decisions", "decision lift old-dashboard")
    .option("--id <number>", "or just this one", wholeNumber)
    .option("--note <text>", "why")
    .action(
      run(async (context, subject: string | undefined, { id, note }: { id?: number; note?: string }) => {
        const target = id ?? subject ?? decision.error("error: give a subject, or --id");
        const answer = await apiClient(context, "operator").ledger.lift(target, note);
        print(context, answer, () => answer.lifted.map(({ id, subject }) => `Lifted decision ${id}, on ${subject}.`));
      }),
    );
}

export function addOnceCommand(program: Command): void {
  const once = define(
    program,
    "once <key> [command...]",
    "Run a command at most once in a period, on any machine; exits 3 if it is too soon",
    "once restart-billing --every 24h -- systemctl restart billing",
  )
    .option("--every <duration>", "the period", span)
    .option("--reset", "as an operator: reopen the key now")
    .action(
      run(async (context, key: string, command: string[], { every, reset }: { every?: string; reset?: boolean }) => {
        const { ledger } = apiClient(context, reset ? "operator" : "agent").with(guardPatience);
        if (reset) return print(context, await ledger.release(key), () => [`${key} is open.`]);
        const ticket = crypto.randomUUID();
        const gate: OnceAnswer = await ledger.once(
          key,
          every ?? once.error("error: give the period, as in --every 24h"),
          ticket,
        );
        if (!gate.granted || command.length === 0) {
          const summary = (await import("@outbox/core/ledger")).onceSummary(gate);
          print(context, gate, () => (gate.granted ? [summary] : []));
          if (!gate.granted) printError(summary);
          return gate.granted ? exit.done : exit.refused;
        }
        print(context, gate, () => []);
        const { started, code } = await (await import("../../ledger/job.ts")).runJob(command);
        // One that started and failed may have had its effect, so it keeps the key.
        if (!started) await ledger.release(key, ticket);
        return code;
      }),
    );
}
