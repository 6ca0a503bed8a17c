import type { Reason } from "@outbox/core";
import type { TextStatus } from "@outbox/core/receipts";
import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";
import type { Attempt } from "../queries/sending.ts";

export interface Callback extends Attempt {
  token: string;
  signature: string;
  form: string;
}

export async function callbackToken(sql: ISql, { id, attempt }: Attempt): Promise<string> {
  return only(await sql<{ token: string }[]>`select outbox_routines.callback_token(${id}, ${attempt}) as token`).token;
}

/** False if the token is not that attempt's. */
export async function storeCallback(sql: ISql, { id, attempt, token, signature, form }: Callback): Promise<boolean> {
  const rows = await sql<{ stored: boolean }[]>`
    select outbox_routines.store_callback(${id}, ${attempt}, ${token}, ${signature}, ${form}) as stored`;
  return only(rows).stored;
}

/** One that is not closed comes up again. */
export function claimCallbacks(sql: ISql, accountId: number, wanted: number): Promise<(Callback & { row: string })[]> {
  return sql<(Callback & { row: string })[]>`
    select id::text as row, message_id as id, attempt, token, signature, form
    from outbox_routines.claim_callbacks(${accountId}, ${wanted})`;
}

export async function closeCallback(sql: ISql, row: string, genuine: boolean): Promise<void> {
  await sql`select outbox_routines.close_callback(${row}::text::bigint, ${genuine})`;
}

export async function recordTextStatus(
  sql: ISql,
  { id, attempt }: Attempt,
  status: TextStatus,
  evidence: "callback" | "poll",
  actor: string,
): Promise<void> {
  await sql`
    select outbox_routines.record_text_status(${id}, ${attempt}, ${JSON.stringify(status)}::text::jsonb, ${evidence}, ${actor})`;
}

/** `marginMs` is how far apart two hand-offs must be for no listed text to fit both. */
export async function matchListedText(
  sql: ISql,
  { id, attempt }: Attempt,
  matches: TextStatus[],
  marginMs: number,
  actor: string,
): Promise<void> {
  await sql`
    select outbox_routines.match_listed_text(
      ${id}, ${attempt}, ${JSON.stringify(matches)}::text::jsonb, ${interval(marginMs)}, ${actor})`;
}

/** `trouble` is why none of a turn's questions was answered. */
export async function recordPolling(sql: ISql, accountId: number, trouble?: Reason): Promise<void> {
  await sql`select outbox_routines.record_polling(${accountId}, ${trouble ? JSON.stringify(trouble) : null}::text::jsonb)`;
}
