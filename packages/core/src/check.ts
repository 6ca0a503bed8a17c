import type { State } from "./message.ts";

export type Health = "ok" | "failing" | "unknown";

/** One finding about the system. Text from outside appears only between backticks, with recipients masked. */
export interface Check {
  /** The same for as long as it is about the same thing. It starts with the kind, as in `relay:NAME`. */
  id: string;
  status: Health;
  title: string;
  expected?: string;
  found?: string;
  since?: string;
  details?: string[];
  /** What to do, ending in a command. */
  next?: string;
  /** The console's page about it, as a path. */
  page?: string;
  /** It passes, but leaves a gap that the operator should know of. */
  advice?: boolean;
  /** It counts against health but raises no alarm: it is too young, or a symptom of something that does. */
  quiet?: boolean;
  /** One number for each thing that the check covers. A new one is news, whatever was said of the others. */
  members?: number[];
  /** If `members` may be only the latest: how many there are in all, and the time of each, newest first. */
  sample?: { total: number; times: number[] };
  /**
   * What is wrong. One that the last post did not cover is news, and ends an acknowledgement.
   * For a check with no `members`, the default is its title.
   */
  causes?: string[];
  /** It can be true for a moment in a healthy system, so it alarms only once it has been seen for this long. */
  holdMs?: number;
  /** An outage of the API or database can cause it, so for this long after one it is only a symptom. */
  recoveryMs?: number;
  /** The rule that made it. */
  source?: string;
}

export interface Status {
  health: Health;
  counts: Record<State, number>;
  checks: Check[];
  sandbox?: true;
}

/** The morning check. */
export interface FullStatus extends Status {
  at: string;
  /** How many messages an operator has yet to decide on. */
  review: Record<"dead" | "bounced" | "unconfirmed" | "held" | "blocked", number>;
  /** The message that has been due for longest. */
  oldestWaiting: { id: string; agent: string; since: string } | null;
  /** `failed` is dead, bounced or unconfirmed. */
  lastDay: Record<"sent" | "failed" | "blocked", number>;
  monitors: Record<"total" | "late" | "stuck" | "failing", number>;
  probes: Record<"total" | "failing", number>;
  /** Of the last week, newest first. */
  decisionChanges: { subject: string; change: "locked" | "lifted"; by: string; at: string }[];
}

export const incidentActions = ["acknowledge", "silence", "unmute"] as const;
export type IncidentAction = (typeof incidentActions)[number];

/** A check that failed for a while, as operators see it. */
export interface Incident extends Pick<Check, "title" | "expected" | "found" | "since" | "details" | "next" | "page"> {
  id: string;
  check: string;
  state: "open" | "acknowledged" | "silenced" | "resolved";
  openedAt: string;
  /** The latest post about it. Null while its alarm waits. */
  announcedAt: string | null;
  resolvedAt: string | null;
  acknowledged: { by: string; at: string; note: string | null } | null;
  silenced: { by: string; until: string; note: string | null } | null;
}

/** UNKNOWN is never healthy. */
export function verdict(checks: Check[]): Health {
  return (["failing", "unknown"] as const).find((health) => checks.some(({ status }) => status === health)) ?? "ok";
}
