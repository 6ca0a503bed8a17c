import type { Channel, Reason } from "../message.ts";

/** One snapshot of the database. Every time is ISO 8601, by the database's clock. */
export interface Facts {
  now: string;
  reviews: ReviewFacts[];
  /** Oldest first. */
  relays: RelayFacts[];
  accounts: AccountFacts[];
  /** Latest beat first. */
  watchdogs: { name: string; periodMs: number; beatAt: string; fault: Reason | null }[];
  pauses: { account: string | null; agent: string | null; actor: string; note: string | null; since: string }[];
}

/** The messages that wait for an operator for one cause. */
export interface ReviewFacts {
  state: "dead" | "unconfirmed" | "bounced";
  code: string;
  since: string;
  members: number[];
  agents: string[];
  latest: { id: string; recipient: string | null; reason: string | null }[];
}

export interface RelayFacts {
  id: string;
  name: string;
  accountIds: number[];
  periodMs: number;
  startedAt: string;
  beatAt: string | null;
  stoppedAt: string | null;
}

export interface AccountFacts {
  id: number;
  channel: Channel;
  name: string;
  trouble: Reason | null;
  troubleSince: string | null;
  /** When its longest-waiting message became due. */
  waitingSince: string | null;
}

export function ageMs(facts: Facts, time: string): number {
  return Date.parse(facts.now) - Date.parse(time);
}

/** Stale is not green, and nor is a signal from the future. The second allows for one that landed during the snapshot. */
export function isFresh(facts: Facts, time: string | null, periodMs: number): boolean {
  return time !== null && ageMs(facts, time) >= -1000 && ageMs(facts, time) <= 2 * periodMs;
}
