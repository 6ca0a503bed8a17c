import type { Reason, State } from "./message.ts";

export const approvals = ["always", "new-recipients", "never"] as const;

export const contentChecks = ["placeholder", "escaped-newline", "control-token"] as const;
export type ContentCheck = (typeof contentChecks)[number];

export interface AgentPolicy {
  dailyMails: number;
  dailyTexts: number;
  approve: (typeof approvals)[number];
  /** Patterns with `*`. With none, it may mail anyone, and text within the sender's country. */
  allow: string[];
  /** The kinds, such as `reply` and `otp`, that it has been granted. */
  kinds: string[];
  waive: ContentCheck[];
}

export interface Agent extends AgentPolicy {
  name: string;
  sql: boolean;
  mailsToday: number;
  textsToday: number;
  createdAt: string;
  revokedAt: string | null;
}

/** Each recipient may get `limit` messages in each `per`, a duration such as `22h`. */
export interface Allowance {
  limit: number;
  per: string;
}

export interface Kind extends Allowance {
  name: string;
  outsideCap: boolean;
  grantedOnly: boolean;
}

export interface Gate {
  kinds: Kind[];
  overall: Allowance;
  exempt: string[];
}

export interface Suppression {
  /** Null once the person has been forgotten. */
  address: string | null;
  reason: Reason;
  actor: string;
  since: string;
}

export interface Pause {
  account: string | null;
  agent: string | null;
  actor: string;
  note: string | null;
  since: string;
}

/** The latest messages to one person from every agent, newest first. Only the caller's own have a subject. */
export interface RecipientHistory {
  address: string;
  suppressed: boolean;
  messages: { id: string; kind: string; state: State; createdAt: string; subject?: string }[];
}

/** Marks a key that a client made up to make its own retries safe. Repeats are then still found by their content. */
export const generatedKeyPrefix = "auto:";

export function isGeneratedKey(key: string | undefined): boolean {
  return key !== undefined && /^auto:[0-9a-f-]{36}$/.test(key);
}
