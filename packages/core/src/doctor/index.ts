import type { Check } from "../check.ts";
import type { Facts } from "../health/facts.ts";
import { watchdogChecks } from "../health/oversight.ts";

export { bouncesNotRead, mailboxFix, variableOf } from "../health/receipts.ts";

/** What `status` would advise about a running watchdog that has no outside ping. */
export function outsidePingAdvice(): Check[] {
  const now = new Date().toISOString();
  const watchdogs: Facts["watchdogs"] = [{ name: "", periodMs: 1, beatAt: now, fault: null, outsidePing: "unset" }];
  return watchdogChecks({ now, watchdogs } as Facts).filter(({ advice }) => advice);
}
