import type { Budget, JournalEntry, JournalFilter, NewEntry } from "@outbox/core";
import { isDenied, isUncertain, rollupMarkdown, type ShipLogLine } from "@outbox/core/ledger";
import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";
import { actorName, type Caller } from "../queries/callers.ts";
import { resultOf, scopeOf } from "./call.ts";

const mostRollupLines = 100_000;

export async function appendEntry(
  sql: ISql,
  caller: Caller,
  entry: NewEntry,
): Promise<JournalEntry & { stop: Budget | null }> {
  const { project, run, ...content } = entry;
  const judged =
    "text" in content
      ? { ...content, uncertain: isUncertain(content.text), denied: false }
      : { call: content, uncertain: false, denied: isDenied(content) };
  const { written, stop } = only(
    await sql<{ written: JournalEntry; stop: Budget | null }[]>`
      select * from outbox_routines.append_entry(
        ${scopeOf(caller)}, ${actorName(caller)}, ${JSON.stringify({ project, run, ...judged })}::text::jsonb)`,
  );
  return { ...written, stop };
}

export function listEntries(sql: ISql, caller: Caller, filter: JournalFilter): Promise<JournalEntry[]> {
  const { project = null, run = null, flagged = false, before = null, limit = 50 } = filter;
  return resultOf(
    sql`select to_json(outbox_routines.list_entries(${scopeOf(caller)}, ${project}, ${run}, ${flagged}, ${before}, ${limit}))`,
  );
}

export async function readRollup(
  sql: ISql,
  caller: Caller,
  zone: string,
  project?: string,
  spanMs?: number,
): Promise<string> {
  const lines = await sql<ShipLogLine[]>`
    select local_time as "localTime", project, author, line from outbox_routines.ship_log(
      ${scopeOf(caller)}, ${project ?? null}, ${spanMs ? interval(spanMs) : null}, ${zone}, ${mostRollupLines + 1})`;
  return rollupMarkdown(lines.slice(0, mostRollupLines), zone, lines.length > mostRollupLines);
}

/** One batch of what is older than `keepMs`, or past the ledger's size. Returns how many rows went: repeat until 0. */
export function trimLedger(sql: ISql, keepMs: number, batch = 1000): Promise<number> {
  return resultOf(sql`select outbox_routines.trim_ledger(${interval(keepMs)}, ${batch})`);
}
