import type { Body, Envelope, Reason, Receipt, State } from "@outbox/core";
import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";

export interface Attempt {
  id: string;
  attempt: number;
}

export interface Claim extends Attempt {
  /** How much of the retry budget is spent. */
  failures: number;
  /** This attempt tests whether a resting account works again. */
  probe: boolean;
  lifetimeMs: number;
  recipients: string[];
  /** This attempt is for the recipients who are `sending`. */
  fates: State[];
  envelope: Envelope;
  /** Null if large: see `claimedBody`. */
  body: Body | null;
  bodyBytes: number;
}

export interface Mark extends Attempt {
  /** How many recipients the attempt is for. */
  recipients: number;
}

/** How an attempt ended. `fates` and `reasons` follow the recipients' order, with null for those it was not for. */
export interface Report extends Attempt {
  event: "accepted" | "deferred" | "refused" | "unanswered" | "handed back";
  fates: (State | null)[];
  reasons?: (Reason | null)[];
  reason?: Reason;
  receipt?: Omit<Receipt, "at">;
  tried: boolean;
  /** Spends one try of the retry budget. */
  failed: boolean;
  delay_ms?: number;
}

export function claimMessages(
  sql: ISql,
  accountId: number,
  wanted: number,
  leaseMs: number,
  actor: string,
): Promise<Claim[]> {
  return sql<Claim[]>`
    select id, attempt, failures, probe, lifetime_ms as "lifetimeMs", recipients, fates, envelope, body,
           body_bytes as "bodyBytes"
    from outbox_routines.claim(${accountId}, ${wanted}, ${interval(leaseMs)}, ${actor})`;
}

export async function claimedBody(sql: ISql, id: string): Promise<Body> {
  return only(await sql<{ body: Body }[]>`select outbox_routines.claimed_body(${id}) as body`).body;
}

export interface NextDue {
  at: Date;
  /** By the database's clock. Zero or less if a message is due now. */
  inMs: number;
}

export async function nextDue(sql: ISql, accountId: number): Promise<NextDue | undefined> {
  const [next] = await sql<NextDue[]>`
    select at, in_ms as "inMs" from outbox_routines.next_due(${accountId}) where at is not null`;
  return next;
}

/** One commit for all. A message may appear once among the reports. Returns the marks that were set. */
export async function recordProgress(sql: ISql, reports: Report[], marks: Mark[], actor: string): Promise<Set<Mark>> {
  const rows = await sql<{ granted: number[] | null }[]>`
    select outbox_routines.record_progress(
      ${reports.map(({ id }) => id)}::uuid[], ${JSON.stringify(reports)}::text::json,
      ${marks.map(({ id }) => id)}::uuid[], ${JSON.stringify(marks)}::text::json, ${actor}
    ) as granted`;
  return new Set(only(rows).granted?.map((position) => marks[position - 1] as Mark));
}
