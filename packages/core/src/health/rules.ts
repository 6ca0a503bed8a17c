import type { Check } from "../check.ts";
import { describeError } from "../text.ts";
import { approvalChecks } from "./approvals.ts";
import { blockChecks } from "./blocks.ts";
import { denialChecks, loopChecks, questionChecks } from "./conduct.ts";
import { diskChecks } from "./disk.ts";
import { type Facts, withErrors } from "./facts.ts";
import { monitorChecks } from "./monitors.ts";
import { apiChecks, pauseChecks, watchdogChecks } from "./oversight.ts";
import { accountChecks, relayChecks } from "./relays.ts";
import { reviewChecks } from "./reviews.ts";
import { stallChecks } from "./stalls.ts";
import { taskChecks } from "./tasks.ts";
import { code, quote } from "./wording.ts";

const rules: Record<string, (facts: Facts) => Check[]> = {
  disk: diskChecks,
  reviews: reviewChecks,
  approvals: approvalChecks,
  api: apiChecks,
  relays: relayChecks,
  accounts: accountChecks,
  stalls: stallChecks,
  blocks: blockChecks,
  watchdog: watchdogChecks,
  pauses: pauseChecks,
  monitors: monitorChecks,
  tasks: taskChecks,
  questions: questionChecks,
  denials: denialChecks,
  loops: loopChecks,
};

/** Health's one home. A rule that throws becomes a finding, and the others still run. */
export function runChecks(facts: Facts): Check[] {
  const guarded = withErrors(facts);
  return Object.entries(rules).flatMap(([source, rule]): Check[] => {
    try {
      return rule(guarded).map((check) => ({ ...check, source }));
    } catch (error) {
      return [brokenCheck(source, error)];
    }
  });
}

export function brokenCheck(source: string, error: unknown): Check {
  return {
    id: `broken:${source}`,
    status: "unknown",
    title: `The check of ${source} is broken`,
    expected: "Every check runs.",
    found: `${quote(describeError(error))} The others still run.`,
    next: `Please report this. Meanwhile, look for yourself: ${code("outbox list --review")}`,
  };
}
