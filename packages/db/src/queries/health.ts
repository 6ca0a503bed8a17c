import type { Reason } from "@outbox/core";
import type { Facts } from "@outbox/core/health";
import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";

export async function readFacts(sql: ISql): Promise<Facts> {
  return only(await sql<{ facts: Facts }[]>`select outbox_routines.health_facts() as facts`).facts;
}

export interface WatchdogRecord {
  id: string;
  name: string;
  periodMs: number;
  /** Why its alarms reach nobody. */
  fault?: Reason;
}

export async function recordWatchdog(sql: ISql, { id, name, periodMs, fault }: WatchdogRecord): Promise<void> {
  await sql`
    select outbox_routines.record_watchdog(${id}, ${name}, ${interval(periodMs)}, ${fault ? JSON.stringify(fault) : null}::text::jsonb)`;
}
