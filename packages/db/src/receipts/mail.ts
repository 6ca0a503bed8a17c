import type { Reason } from "@outbox/core";
import type { Findings, MailReport } from "@outbox/core/receipts";
import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";
import type { Attempt } from "../queries/sending.ts";

export interface StoredReport {
  id: string;
  raw: Buffer;
  /** The operator who handed it in. */
  actor: string | null;
}

/**
 * The last mail that was read in each folder, and earlier ones that the server would not give. Their numbers hold only
 * while the folder's UIDVALIDITY does.
 */
export type MailboxPlace = Record<string, { validity: string; uid: number; withheld: number[] }>;

export async function storeMailReport(sql: ISql, raw: Buffer, actor: string | null): Promise<string> {
  return only(await sql<{ id: string }[]>`select outbox_routines.store_mail_report(${raw}::bytea, ${actor}) as id`).id;
}

/** Null until a relay has judged the report, and undefined if there is none with that id. */
export async function reportFindings(sql: ISql, id: string): Promise<Findings | null | undefined> {
  const [row] = await sql<{ findings: Findings | null }[]>`select findings from outbox_routines.report_findings(${id})`;
  return row?.findings;
}

/** One that is not closed comes up again. */
export async function claimMailReport(sql: ISql): Promise<StoredReport | undefined> {
  return (await sql<StoredReport[]>`select id, raw, actor from outbox_routines.claim_mail_report()`)[0];
}

export async function closeMailReport(sql: ISql, id: string, findings: Findings): Promise<void> {
  await sql`select outbox_routines.close_mail_report(${id}, ${JSON.stringify(findings)}::text::json)`;
}

/** Closes the stored report too, unless its mail is still being sent. */
export async function applyMailReport(sql: ISql, id: string, report: MailReport, actor: string): Promise<void> {
  await sql`
    select outbox_routines.close_mail_report(${id}, findings)
    from outbox_routines.apply_mail_report(${JSON.stringify(report)}::text::jsonb, ${actor}) as findings
    where findings is not null`;
}

export async function recordSentCopies(
  sql: ISql,
  { id, attempt }: Attempt,
  { copies, messageId, folder }: { copies: number; messageId: string; folder: string },
  actor: string,
): Promise<void> {
  await sql`select outbox_routines.record_sent_copies(${id}, ${attempt}, ${copies}, ${messageId}, ${folder}, ${actor})`;
}

/** With no period, it records that the account's bounces are not read. */
export async function registerMailbox(sql: ISql, accountId: number, periodMs?: number): Promise<void> {
  await sql`select outbox_routines.register_mailbox(${accountId}, ${periodMs ? interval(periodMs) : null})`;
}

export async function claimMailbox(
  sql: ISql,
  accountId: number,
  periodMs: number,
  leaseMs: number,
): Promise<MailboxPlace | null> {
  const rows = await sql<{ place: MailboxPlace | null }[]>`
    select outbox_routines.claim_mailbox(${accountId}, ${interval(periodMs)}, ${interval(leaseMs)}) as place`;
  return only(rows).place;
}

export async function releaseMailbox(
  sql: ISql,
  accountId: number,
  { place, trouble, more = false }: { place: MailboxPlace; trouble?: Reason; more?: boolean },
): Promise<void> {
  await sql`
    select outbox_routines.release_mailbox(
      ${accountId}, ${JSON.stringify(place)}::text::jsonb, ${trouble ? JSON.stringify(trouble) : null}::text::jsonb, ${more})`;
}
