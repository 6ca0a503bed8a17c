import { CommanderError } from "commander";
import { exit, reportError } from "./exit.ts";
import { print } from "./output/print.ts";
import { createProgram } from "./program.ts";

const program = createProgram();

// A reader that has had enough, such as `head`, is no error.
process.stdout.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  const json = program.opts().json === true;
  if (error instanceof CommanderError) {
    // Commander has already explained it on standard error.
    if (error.exitCode !== 0) print({ json }, { code: "bad_usage", detail: error.message }, () => []);
    process.exitCode = error.exitCode === 0 ? exit.done : exit.badUsage;
  } else process.exitCode = reportError(json, error);
}
// Output is flushed first. A library's leftover timer or socket must not keep a finished command alive.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
