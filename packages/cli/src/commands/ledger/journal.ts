import { instructionSources, type JournalFilter, type NewEntry, type ToolCall, toolActions } from "@outbox/core";
import { type Command, Option } from "commander";
import { apiClient } from "../../api-client.ts";
import { exit } from "../../exit.ts";
import { print } from "../../output/print.ts";
import { define, run, wholeNumber } from "../define.ts";
import { guardPatience, localZone, span } from "./options.ts";

export function addJournalCommands(program: Command): void {
  define(
    program,
    "log [line...]",
    "Append a ship-log line or a tool call, and exit 3 if that is denied. With neither, read the journal",
    'log --project shop "Shipped the new checkout"',
  )
    .option("--project <name>", "the default is the run's task, or else general")
    .option("--run <id>", "the run (default when appending: OUTBOX_RUN)")
    .option("--tool <name>", "log a call of this tool, before making it")
    .addOption(new Option("--action <action>", "what the call does").choices(toolActions))
    .addOption(new Option("--source <source>", "who asked for it").choices(instructionSources))
    .option("--input <text>", "the call's; it is clipped")
    .option("--output <text>", "the call's; it is clipped")
    .option("--flagged", "read only what is uncertain or was denied")
    .option("--limit <number>", "how many entries to read (default: 50)", wholeNumber)
    .action(
      run(async (context, words: string[], options: Partial<ToolCall> & JournalFilter) => {
        if (words.length === 0 && (options.tool ?? options.action ?? options.source) === undefined) {
          const page = await apiClient(context, "operator").ledger.journal(options);
          const { entryLines } = await import("../../output/ledger.ts");
          return print(context, page, () =>
            page.entries.length > 0 ? entryLines(page.entries) : ["There are no entries."],
          );
        }
        const entry = { ...options, text: words.length > 0 ? words.join(" ") : undefined } as NewEntry;
        const written = await apiClient(context, "agent").with(guardPatience).ledger.log(entry);
        const { entrySummary } = await import("@outbox/core/ledger");
        print(context, written, () => entrySummary(written));
        return written.verdict === "deny" || (written.call && written.stop) ? exit.refused : exit.done;
      }),
    );

  define(program, "rollup", "Print the ship-log lines as one Markdown history", "rollup > HISTORY.md")
    .option("--project <name>", "only this project")
    .option("--since <duration>", "only this far back", span)
    .option("--tz <zone>", "the zone of its days (default: this machine's)")
    .action(
      run(async (context, scope: { project?: string; since?: string; tz?: string }) => {
        const rollup = await apiClient(context, "operator").ledger.rollup({ tz: localZone(), ...scope });
        print(context, rollup, () => rollup.markdown.trimEnd().split("\n"));
      }),
    );
}
