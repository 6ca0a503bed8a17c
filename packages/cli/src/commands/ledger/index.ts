import type { Command } from "commander";
import { addDecisionCommands, addOnceCommand } from "./decisions.ts";
import { addJournalCommands } from "./journal.ts";
import { addProbeCommands } from "./probes.ts";
import { addRunCommand } from "./runs.ts";
import { addAuditCommand, addBriefCommand, addTaskCommands } from "./tasks.ts";

export function addLedgerCommands(program: Command): void {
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
