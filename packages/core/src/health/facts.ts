import type { Channel, Reason } from "../message.ts";
import type { Monitor } from "../monitors/monitor.ts";
import type { LedgerFacts } from "./ledger-facts.ts";

/** One snapshot of the database. Every time is ISO 8601, by the database's clock. */
export interface Facts {
  now: string;
  /** What the server said when it was asked for room to write, if it had none. */
  diskFault: string | null;
  reviews: ReviewFacts[];
  /** Oldest first. */
  relays: RelayFacts[];
  accounts: AccountFacts[];
  receipts?: ReceiptFacts[];
  /** Null unless drafts from SQL wait to be admitted. */
  intake: Pick<AccountFacts, "waitingSince" | "movedAt"> | null;
  /** Latest beat first. */
  watchdogs: { name: string; periodMs: number; beatAt: string; fault: Reason | null; outsidePing: OutsidePing }[];
  /** Null if no API has ever run. */
  api: { periodMs: number; beatAt: string } | null;
  pauses: { account: string | null; agent: string | null; actor: string; note: string | null; since: string }[];
  approvals: { total: number; oldest: { id: string; agent: string; since: string; expiresAt: string }[] };
  /** Of the last hour. */
  blocks: Blocks;
  monitors: { total: number; troubled: Monitor[] };
  ledger: LedgerFacts;
  lapses: Lapse[];
  /** The round in which each incident was acknowledged, and the end of each check's silence. */
  mutes: { acknowledged: Record<string, number>; silencedUntil: Record<string, string> };
  /** The fields that could not be read, and why. */
  errors: Record<string, string>;
}

export type OutsidePing = "set" | "waived" | "unset";

export interface Blocks {
  /** There were more than were read. */
  clipped: boolean;
  /** Most tries first. */
  groups: { agent: string; code: string; tries: number; drafts: number; since: string; latestId: string }[];
}

/** The messages that wait for an operator for one cause. */
export interface ReviewFacts {
  state: "dead" | "unconfirmed" | "bounced";
  code: string;
  since: string;
  total: number;
  /** Only the latest, newest first, and when each last changed. */
  members: number[];
  memberTimes: number[];
  agents: string[];
  /** Masked, and with the draft's own words taken out of the reason. */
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
  /** From when a message could have gone out, allowing for pauses, rests and its rate. It may lie ahead. */
  waitingSince: string | null;
  /** When a relay last finished with one of its messages, if within the hour. */
  movedAt: string | null;
}

/** How well word from the far end reaches one account. */
export interface ReceiptFacts {
  accountId: number;
  /** Null if it has none. */
  mailbox: { periodMs: number; readAt: string; trouble: Reason | null; troubleSince: string | null } | null;
  /** Null while Twilio answers questions about its texts, or is asked none. */
  failedPolls: { trouble: Reason; since: string; latestAt: string } | null;
  /** Since the last day on which there was none. */
  rejectedCallbacks: { total: number; since: string; latestAt: string } | null;
}

/** The runs of one job that went wrong in one way in the last week, whatever has happened since. */
export interface Lapse {
  kind: "monitor" | "task" | "probe";
  agent: string | null;
  name: string;
  cause: "failing" | "stuck";
  total: number;
  /** Of the latest. */
  at: string;
  exitCode: number | null;
  runId: string | null;
}

export function ageMs(facts: Facts, time: string): number {
  return Date.parse(facts.now) - Date.parse(time);
}

/** Stale is not green, and nor is a signal from the future. The second allows for one that landed during the snapshot. */
export function isFresh(facts: Facts, time: string | null, periodMs: number): boolean {
  return time !== null && ageMs(facts, time) >= -1000 && ageMs(facts, time) <= 2 * periodMs;
}

/** Makes each field that could not be read throw its error, so that it breaks just the rules that use it. */
export function withErrors(facts: Facts): Facts {
  const guarded = { ...facts };
  for (const [field, message] of Object.entries(facts.errors)) {
    Object.defineProperty(guarded, field, {
      get() {
        throw new Error(message);
      },
    });
  }
  return guarded;
}
