import type { ISql } from "postgres";
import { only } from "../connect.ts";

/** Whether the database has an outbox, and whether this login could make one. */
export async function inspectDatabase(sql: ISql): Promise<{ major: number; installed: boolean; mayInstall: boolean }> {
  return only(
    await sql<{ major: number; installed: boolean; mayInstall: boolean }[]>`
      select current_setting('server_version_num')::integer / 10000 as major,
             exists (select from pg_namespace where nspname = 'outbox') as installed,
             (rolcreaterole or rolsuper) and has_database_privilege(current_database(), 'create') as "mayInstall"
      from pg_roles where rolname = current_user`,
  );
}

export async function hasWaitingMessages(sql: ISql): Promise<boolean> {
  const soonDue = await sql`
    select from outbox.messages where fates && '{draft,queued,retrying}' and due_at < now() + interval '1 minute' limit 1`;
  return soonDue.length > 0;
}

/** With the owner's login. A test must not use up what the rate gate allows its recipient. */
export async function returnGateSlot(sql: ISql, messageId: string, address: string): Promise<void> {
  await sql`update outbox.addressees set slot_at = null where address = ${address.toLowerCase()} and message_id = ${messageId}`;
}
