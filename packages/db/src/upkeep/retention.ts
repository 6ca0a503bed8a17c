import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";

/** Small enough that no lock is held for long, and no send waits behind a burst of WAL. */
const batch = { messages: 500, bytes: 20_000_000 };

/** Erases one batch of content that has been settled for this long. Returns whether more may be due. */
export async function eraseOldContent(sql: ISql, retentionMs: number, { messages, bytes } = batch): Promise<boolean> {
  const rows = await sql<{ more: boolean }[]>`
    select outbox_routines.erase_old_content(${interval(retentionMs)}, ${messages}, ${bytes}) as more`;
  return only(rows).more;
}
