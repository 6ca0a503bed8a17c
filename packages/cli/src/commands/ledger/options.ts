import type { RunClaim } from "@outbox/core";
import { type Command, InvalidArgumentError, Option } from "commander";
import { duration, wholeNumber } from "../define.ts";

/** Checked here, so that a mistake shows even while the API is down, and passed on as typed. */
export function span(text: string): string {
  duration(text);
  return text;
}

export function amount(text: string): number {
  const number = /^\$?(\d*\.?\d+(?:e-\d+)?)$/.exec(text.trim())?.[1];
  if (number === undefined) throw new InvalidArgumentError("Give a number, such as 2.50.");
  return Number(number);
}

/** A harness gives up on a hook that is slow, and may then go ahead, so a guard says no in good time. */
export const guardPatience = { timeoutMs: 10_000 };

export function currentRun(): Option {
  return new Option("--run <id>", "the run").env("OUTBOX_RUN");
}

export function localZone(): string {
  return new Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC";
}

export function withSchedule(command: Command): Command {
  return command
    .addOption(
      new Option("--every <duration>", "also alarm if it stops running: its period").argParser(span).conflicts("cron"),
    )
    .option("--cron <expression>", "or its crontab times")
    .option("--tz <zone>", "the time zone of --cron (default: this machine's)")
    .option("--grace <duration>", "how late it may finish", span);
}

/** The command runs on the job's own host, so it knows the zone of the crontab. */
export function inLocalZone<Claim extends Partial<RunClaim>>(claim: Claim): Claim {
  return claim.cron ? { tz: localZone(), ...claim } : claim;
}

export function withTaskSettings(command: Command): Command {
  return command
    .option("--require-receipt", "alarm if a run is unverified; the task keeps this")
    .option("--no-require-receipt", "undo that")
    .option("--often-idle", "do not alarm on runs with no output; the task keeps this")
    .option("--no-often-idle", "undo that")
    .option(
      "--halt-after <failures>",
      "halt after this many in a row, or 0 for never; the task keeps this",
      wholeNumber,
    );
}

export function withClaim(command: Command): Command {
  return withTaskSettings(withSchedule(command))
    .option("--timeout <duration>", "alarm if it is unresolved after this long (default: 30m)", span)
    .option("--max-time <duration>", "stop it after this long", span)
    .option("--max-steps <number>", "stop it past this many steps", wholeNumber)
    .option("--max-cost <amount>", "stop it past this cost", amount)
    .option("--resume", "take up the checkpoint of an interrupted run")
    .option("--trigger <text>", "what started it")
    .option("--job <name>", "the script or prompt that does the work")
    .option("--commit <hash>", "its version");
}
