import type { Channel } from "@outbox/core";
import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";
import type { Attempt } from "../queries/sending.ts";

export interface FollowUp extends Attempt {
  /** Null while the attempt is in doubt. */
  providerId: string | null;
  handedOffAt: Date;
  recipient: string;
  /** Of a text that is in doubt, unless it has been erased. */
  body: string | null;
}

export async function findAccountId(sql: ISql, { channel, name }: { channel: Channel; name: string }): Promise<number> {
  return only(await sql<{ id: number }[]>`select outbox_routines.account_id(${channel}, ${name}) as id`).id;
}

/** Also books each one's next turn, so a question that fails is simply asked again. */
export function claimFollowUps(sql: ISql, accountId: number, wanted: number, firstWaitMs: number): Promise<FollowUp[]> {
  return sql<FollowUp[]>`
    select id, attempt, provider_id as "providerId", handed_off_at as "handedOffAt", recipient, body
    from outbox_routines.claim_follow_ups(${accountId}, ${wanted}, ${interval(firstWaitMs)})`;
}

/** Ends the account's rest, unless only a delivery can. */
export async function passProbe(sql: ISql, accountId: number): Promise<void> {
  await sql`select outbox_routines.pass_probe(${accountId})`;
}

export async function tidyEvidence(sql: ISql): Promise<void> {
  await sql`select outbox_routines.tidy_evidence()`;
}
