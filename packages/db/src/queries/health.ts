import type { Reason } from "@outbox/core";
import type { Blocks, Facts, Figures, OutsidePing } from "@outbox/core/health";
import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";

export async function readFacts(sql: ISql): Promise<Facts> {
  return only(await sql<{ facts: Facts }[]>`select outbox_routines.health_facts() as facts`).facts;
}

export async function readFigures(sql: ISql): Promise<Figures> {
  return only(
    await sql<Figures[]>`
      select outbox_routines.state_counts() as counts, outbox_routines.last_day() as "lastDay",
             outbox_routines.oldest_waiting() as "oldestWaiting"`,
  );
}

export async function readBlocks(sql: ISql, since: Date, most: number): Promise<Blocks> {
  return only(await sql<{ blocks: Blocks }[]>`select outbox_routines.blocks_since(${since}, ${most}) as blocks`).blocks;
}

/** Keeps the counts of states quick to read. They are exact with or without it. */
export async function foldStateChanges(sql: ISql): Promise<void> {
  await sql`select outbox_routines.fold_state_changes()`;
}

export interface WatchdogRecord {
  id: string;
  name: string;
  periodMs: number;
  /** Why its alarms reach nobody. */
  fault?: Reason;
  outsidePing?: OutsidePing;
}

export async function recordWatchdog(sql: ISql, record: WatchdogRecord): Promise<void> {
  const { id, name, periodMs, fault, outsidePing = "unset" } = record;
  await sql`
    select outbox_routines.record_watchdog(
      ${id}, ${name}, ${interval(periodMs)}, ${fault ? JSON.stringify(fault) : null}::text::jsonb, ${outsidePing})`;
}

export async function recordApi(sql: ISql, periodMs: number): Promise<void> {
  await sql`select outbox_routines.record_api(${interval(periodMs)})`;
}
