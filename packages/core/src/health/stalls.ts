import type { Check } from "../check.ts";
import { formatDuration } from "../duration.ts";
import { ageMs, type Facts } from "./facts.ts";
import { accountLabel, isLive, isServed } from "./relays.ts";
import { code, utc } from "./wording.ts";

const patienceMs = 60_000;

/** An account that rests, and a line that no relay serves, have checks of their own. */
export function stallChecks(facts: Facts): Check[] {
  const accounts = facts.accounts.filter((account) => !account.trouble && isServed(facts, account));
  const intake = facts.relays.some((relay) => isLive(facts, relay)) ? facts.intake : null;
  return [
    ...stall(facts, intake, "intake", "Drafts from SQL are not being admitted", "draft"),
    ...accounts.flatMap((account) => {
      const label = accountLabel(account);
      return stall(facts, account, label, `Messages on account ${code(label)} are not moving`, "queued");
    }),
  ];
}

/** A backlog that is moving is no stall, however old. */
function stall(facts: Facts, line: Facts["intake"], name: string, title: string, state: string): Check[] {
  if (!line?.waitingSince) return [];
  const { waitingSince, movedAt } = line;
  const since = movedAt && movedAt > waitingSince ? movedAt : waitingSince;
  if (ageMs(facts, since) < patienceMs) return [];
  return [
    {
      id: `stalled:${name}`,
      status: "failing",
      title,
      expected: `While messages are due, one moves on at least every ${formatDuration(patienceMs)}.`,
      found: `A relay beats, but moves none. The oldest was due at ${utc(waitingSince)}.`,
      since,
      next: `Read the relay's log, and restart it. To see what waits: ${code(`outbox list --state ${state}`)}`,
      // When a pause or a rest ends, old messages are due for a moment before the first is sent.
      holdMs: 15_000,
    },
  ];
}
