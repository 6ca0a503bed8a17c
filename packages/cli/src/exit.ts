import { OutboxError, OutboxUnreachable } from "@outbox/client";
import { describeError, type Message, Refusal, type RefusalCode, SetupError } from "@outbox/core";
import { print, printError } from "./output/print.ts";

export const exit = { done: 0, failed: 1, badUsage: 2, refused: 3, notKnownSent: 4 } as const;

const byCode: Partial<Record<RefusalCode | "internal", number>> = {
  bad_request: exit.badUsage,
  invalid: exit.badUsage,
  too_large: exit.badUsage,
  key_conflict: exit.badUsage,
  name_taken: exit.badUsage,
  no_account: exit.badUsage,
  blocked: exit.refused,
  halted: exit.refused,
  may_duplicate: exit.refused,
};

interface Failure {
  code: string;
  detail: string;
  fix?: string;
}

export function exitCodeOfProblem(code: RefusalCode | "internal"): number {
  return byCode[code] ?? exit.failed;
}

/** With `waited`, only a receipt is success. */
export function exitCodeOf({ state }: Message, waited: boolean): number {
  if (state === "sent" || state === "delivered") return exit.done;
  if (state === "blocked") return exit.refused;
  if (state === "dead" || state === "bounced" || state === "cancelled") return exit.failed;
  return waited || state === "unconfirmed" ? exit.notKnownSent : exit.done;
}

function describe(error: unknown): [Failure, exitCode: number] {
  if (error instanceof OutboxError) return [error.problem, exitCodeOfProblem(error.code)];
  if (error instanceof Refusal) {
    return [{ code: error.code, detail: error.message, ...error.details }, exitCodeOfProblem(error.code)];
  }
  if (error instanceof SetupError) return [{ code: "setup", detail: error.message }, exit.badUsage];
  if (error instanceof OutboxUnreachable) {
    const fix = error.arrived === "no" ? "Is it running? Start it with: outbox up" : undefined;
    return [{ code: "unreachable", detail: error.message, fix }, exit.failed];
  }
  if (error instanceof Error && error.name === "ClusterError")
    return [{ code: "setup", detail: error.message }, exit.failed];
  return [{ code: "failed", detail: describeError(error) }, exit.failed];
}

/** Prints the error in words, never as an object, which could hold a secret. Returns the exit code. */
export function reportError(json: boolean, error: unknown): number {
  const [failure, exitCode] = describe(error);
  if (json) print({ json }, failure, () => []);
  printError(...`${failure.detail}${failure.fix ? `\n${failure.fix}` : ""}`.split("\n"));
  return exitCode;
}
