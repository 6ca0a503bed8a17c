import { Command, CommanderError } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { addMessageCommands } from "./commands/messages.ts";
import { addRunCommands } from "./commands/run.ts";
import { addSetupCommands } from "./commands/setup.ts";
import { exit, reportError } from "./exit.ts";

const program = new Command("outbox")
  .description(manifest.description)
  .version(manifest.version)
  .option("--sandbox", "use the sandbox: its own data, and nothing real is sent")
  .option("--json", "print JSON")
  .configureHelp({ showGlobalOptions: true })
  .helpCommand(false)
  .addHelpText("after", "\nExample:\n  outbox up --sandbox --demo")
  .exitOverride();
addRunCommands(program);
addSetupCommands(program);
addMessageCommands(program);

// A reader that has had enough, such as `head`, is no error.
process.stdout.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? exit.done : exit.badUsage;
  else process.exitCode = reportError(program.opts().json === true, error);
}
// Output is flushed first. A library's leftover timer or socket must not keep a finished command alive.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
