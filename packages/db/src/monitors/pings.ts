import { nextDue, type Ping, type Schedule } from "@outbox/core/monitors";
import type { ISql } from "postgres";
import { hashToken } from "../queries/callers.ts";

export interface PingTarget extends Omit<Schedule, "graceMs"> {
  id: number;
  /** The database's time when it was found. */
  now: Date;
}

/** The id of the agent that holds the key. */
export async function findPinger(sql: ISql, pingKey: string): Promise<number | undefined> {
  const [found] = await sql<{ id: number }[]>`
    select agent_id as id from outbox_routines.ping_keys where ping_key_hash = ${hashToken(pingKey)}`;
  return found?.id;
}

/** The agent's own monitor, or failing that the operators'. */
export async function findPingTarget(sql: ISql, agentId: number, slug: string): Promise<PingTarget | undefined> {
  const [target] = await sql<PingTarget[]>`
    select id, every_ms as "everyMs", cron, time_zone as tz, now() from outbox_routines.monitor_schedules
    where slug = ${slug} and (agent_id = ${agentId} or agent_id is null) order by agent_id nulls last limit 1`;
  return target;
}

export async function recordPing(sql: ISql, target: PingTarget, { kind, runId, exitCode, body }: Ping): Promise<void> {
  const due = new Date(nextDue(target, target.now.getTime()));
  await sql`select outbox_routines.record_ping(${target.id}, ${kind}, ${runId}, ${exitCode}, ${body}, ${due})`;
}
