import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { addLedgerCommands } from "./commands/ledger/index.ts";
import { addMcpCommand } from "./commands/mcp.ts";
import { addMessageCommands } from "./commands/messages.ts";
import { addPolicyCommands } from "./commands/policy.ts";
import { addRunCommands } from "./commands/run.ts";
import { addSetupCommands } from "./commands/setup.ts";
import { addWatchCommands } from "./commands/watch.ts";

/** Commands load what they need when they run, so that `outbox send` does not pay for the relay's libraries. */
export function createProgram(): Command {
  const program = new Command("outbox")
    .description(manifest.description)
    .version(manifest.version)
    .option("--sandbox", "use the sandbox: its own data, and nothing real is sent")
    .option("--json", "print JSON")
    .configureHelp({ showGlobalOptions: true })
    // Otherwise a value such as --text "-Very well" would be taken for the program's own option.
    .enablePositionalOptions()
    .helpCommand(false)
    .addHelpText("after", "\nExample:\n  outbox up --sandbox --demo")
    .exitOverride();
  addRunCommands(program);
  addMcpCommand(program);
  addSetupCommands(program);
  addMessageCommands(program);
  addPolicyCommands(program);
  addWatchCommands(program);
  addLedgerCommands(program);
  return program;
}
