import type { EventEmitter } from "node:events";
import type { Command } from "commander";
import { addDecisionCommands, addOnceCommand } from "./decisions.ts";
import { addJournalCommands } from "./journal.ts";
import { addProbeCommands } from "./probes.ts";
import { addRunCommand } from "./runs.ts";
import { addAuditCommand, addBriefCommand, addTaskCommands } from "./tasks.ts";

export function addLedgerCommands(program: Command): void {
  // Commander sees -V even as an option's value, and exits 0, which from a guard means "go ahead".
  (program as Command & EventEmitter).prependListener("option:version", () => {
    if (process.argv.slice(2).every((word) => word.startsWith("-"))) return;
    program.error("error: -V and --version take no command. Join a value that starts with - to its option: --input=-V");
  });
  addAuditCommand(program);
  program.commandsGroup("Ledger (with OUTBOX_TOKEN):");
  for (const add of [
    addRunCommand,
    addTaskCommands,
    addBriefCommand,
    addDecisionCommands,
    addOnceCommand,
    addJournalCommands,
    addProbeCommands,
  ])
    add(program);
}
