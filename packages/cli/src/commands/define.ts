import type { EventEmitter } from "node:events";
import { parseDuration } from "@outbox/core";
import { type Command, type CommandOptions, InvalidArgumentError, Option } from "commander";
import { type Context, createContext } from "../context.ts";

/** Adds a command that also takes the program's options, and whose help ends in an example. */
export function define(
  parent: Command,
  usage: string,
  description: string,
  example: string,
  options: CommandOptions = {},
): Command {
  const command = parent
    .command(usage, options)
    .description(description)
    .addHelpText("after", `\nExample:\n  outbox ${example}`);
  for (const name of ["json", "sandbox"]) {
    command.addOption(new Option(`--${name}`).hideHelp());
    // It is set on the program, so that a handler's options are only its own.
    (command as Command & EventEmitter)
      .removeAllListeners(`option:${name}`)
      .on(`option:${name}`, () => programOf(command).setOptionValue(name, true));
  }
  return command;
}

function programOf(command: Command): Command {
  return command.parent ? programOf(command.parent) : command;
}

/** Adapts a handler to commander. It gets the context, then the arguments, then the options, and may return an exit code. */
export function run<Args extends unknown[]>(
  handler: (context: Context, ...args: Args) => Promise<unknown>,
): (...args: unknown[]) => Promise<void> {
  return async (...args) => {
    const command = args.pop() as Command;
    const result = await handler(createContext(command.optsWithGlobals()), ...(args as Args));
    if (typeof result === "number") process.exitCode = result;
  };
}

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError("Give a duration with a unit, such as 30s.");
  return ms;
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(text: string): number {
  const digits = text.trim().replace(/[,_](?=\d{3}(?!\d))/g, "");
  if (!/^\d+$/.test(digits) || Number(digits) > 1e9)
    throw new InvalidArgumentError("Give a whole number, up to a billion.");
  return Number(digits);
}
