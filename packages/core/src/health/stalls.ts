import type { Check } from "../check.ts";
import { formatDuration } from "../duration.ts";
import { ageMs, type Facts } from "./facts.ts";
import { accountLabel, isServed } from "./relays.ts";
import { code, utc } from "./wording.ts";

const patienceMs = 60_000;

/** A backlog that is moving is no stall, however old. An account that rests or has no relay has its own check. */
export function stallChecks(facts: Facts): Check[] {
  return facts.accounts.flatMap((account): Check[] => {
    const { waitingSince, movedAt, trouble } = account;
    if (!waitingSince || trouble || !isServed(facts, account)) return [];
    const since = movedAt && movedAt > waitingSince ? movedAt : waitingSince;
    if (ageMs(facts, since) < patienceMs) return [];
    return [
      {
        id: `stalled:${accountLabel(account)}`,
        status: "failing",
        title: `Messages on account ${code(accountLabel(account))} are not moving`,
        expected: `While messages are due, one is finished at least every ${formatDuration(patienceMs)}.`,
        found: `Its relay beats, but finishes none. The oldest was due at ${utc(waitingSince)}.`,
        since,
        next: `Read the relay's log, and restart it. To see what waits: ${code("outbox list --state queued")}`,
        // When a pause or a rest ends, old messages are due for a moment before the first is sent.
        holdMs: 15_000,
      },
    ];
  });
}
