import type { Check } from "../check.ts";
import { describeError } from "../text.ts";
import type { Facts } from "./facts.ts";
import { pauseChecks, watchdogChecks } from "./oversight.ts";
import { accountChecks, relayChecks } from "./relays.ts";
import { reviewChecks } from "./reviews.ts";
import { code, quote } from "./wording.ts";

export type * from "./facts.ts";
export { databaseCheck, schemaCheck } from "./oversight.ts";
export { code, count } from "./wording.ts";

const rules: Record<string, (facts: Facts) => Check[]> = {
  reviews: reviewChecks,
  relays: relayChecks,
  accounts: accountChecks,
  watchdog: watchdogChecks,
  pauses: pauseChecks,
};

/** Health's one home. A rule that throws becomes a finding, and the others still run. */
export function runChecks(facts: Facts): Check[] {
  return Object.entries(rules).flatMap(([name, rule]): Check[] => {
    try {
      return rule(facts);
    } catch (error) {
      return [
        {
          id: `broken:${name}`,
          status: "unknown",
          title: `The check of ${name} is broken`,
          found: quote(describeError(error)),
          next: `Please report this. Meanwhile, look for yourself: ${code("outbox list --review")}`,
        },
      ];
    }
  });
}
