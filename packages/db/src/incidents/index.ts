import type { Check, Incident, IncidentAction } from "@outbox/core";
import type { ISql } from "postgres";
import { interval, only, rethrowRefusal } from "../connect.ts";
import { actorName, type Caller } from "../queries/callers.ts";

export interface IncidentCopy {
  id: string;
  finding: Check;
  openedAt: Date;
  announcedAt?: Date;
  resolvedAt?: Date;
  round: number;
}

/** Whatever else this watchdog had open is closed. */
export async function copyIncidents(sql: ISql, watchdogId: string, copies: IncidentCopy[]): Promise<void> {
  await sql`select outbox_routines.copy_incidents(${watchdogId}, ${JSON.stringify(copies)}::text::json)`;
}

/** All that are open, newest first, and after them the latest `resolved` that are over. */
export async function listIncidents(sql: ISql, resolved: number): Promise<Incident[]> {
  const rows = await sql<{ incident: Incident }[]>`
    select incident from (
      (select distinct on (check_id) * from outbox_routines.incident_views
       where resolved_at is null and current order by check_id, opened_at)
      union all
      (select * from outbox_routines.incident_views where resolved_at is not null order by resolved_at desc limit ${resolved})
    ) as listed order by resolved_at desc nulls first, opened_at desc`;
  return rows.map(({ incident }) => incident);
}

export async function actOnIncident(
  sql: ISql,
  caller: Caller,
  id: string,
  action: IncidentAction,
  { forMs = 0, note }: { forMs?: number; note?: string },
): Promise<Incident> {
  const rows = await sql<{ incident: Incident }[]>`
    select outbox_routines.act_on_incident(${id}, ${action}, ${interval(forMs)}, ${actorName(caller)}, ${note ?? null}) as incident
  `.catch(rethrowRefusal);
  return only(rows).incident;
}
