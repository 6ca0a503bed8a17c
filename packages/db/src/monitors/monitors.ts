import { Refusal } from "@outbox/core";
import { firstDue, type Monitor, type MonitorDetail, type Schedule } from "@outbox/core/monitors";
import type { ISql } from "postgres";
import { interval, only, rethrowRefusal } from "../connect.ts";
import { type Caller, unknownCaller } from "../queries/callers.ts";

/** Returns whether it is new. `agentId` is null for the operators' own. One that exists changes only with `replace`. */
export async function saveMonitor(
  sql: ISql,
  agentId: number | null,
  slug: string,
  schedule: Schedule,
  replace: boolean,
): Promise<boolean> {
  const { everyMs, cron, tz, graceMs } = schedule;
  const { now } = only(await sql<{ now: Date }[]>`select now()`);
  const rows = await sql<{ created: boolean }[]>`
    select outbox_routines.save_monitor(
      ${agentId}, ${slug}, ${everyMs === null ? null : interval(everyMs)}, ${cron}, ${tz}, ${interval(graceMs)},
      ${new Date(firstDue(schedule, now.getTime()))}, ${replace}
    ) as created`.catch(rethrowRefusal);
  return only(rows).created;
}

/** Whose monitor the caller means to add: an agent's own, or for an operator the named agent's or the operators'. */
export async function monitorOwner(sql: ISql, caller: Caller, agent: string | undefined): Promise<number | null> {
  if (caller.role === "agent") {
    if (agent === undefined || agent === caller.name) return caller.id;
    throw new Refusal("forbidden", "An agent may add monitors only for itself.", { fix: "Leave agent out." });
  }
  if (agent === undefined) return null;
  const [found] = await sql<{ id: number }[]>`select id from outbox_routines.agent_names where name = ${agent}`;
  if (!found) throw unknownCaller("agent", agent);
  return found.id;
}

export async function listMonitors(sql: ISql, caller: Caller): Promise<Monitor[]> {
  const rows = await sql<{ monitor: Monitor }[]>`
    select monitor from outbox_routines.monitor_views
    where ${caller.role === "operator"} or agent_id = ${caller.id}
    order by status not in ('failing', 'stuck', 'late'), agent nulls first, slug`;
  return rows.map(({ monitor }) => monitor);
}

/** An operator who names no agent gets the operators' monitor, or else the only one with that slug. */
export async function findMonitor(
  sql: ISql,
  caller: Caller,
  slug: string,
  agent: string | undefined,
): Promise<{ id: number; monitor: Monitor }> {
  const [first, second] = await sql<{ id: number; monitor: Monitor }[]>`
    select id, monitor from outbox_routines.monitor_views
    where slug = ${slug} and (${caller.role === "operator"} or agent_id = ${caller.id})
      and (${agent === undefined} or agent = ${agent ?? null})
    order by agent nulls first limit 2`;
  const fix = "See the names: outbox monitor list";
  if (!first) throw new Refusal("not_found", `There is no monitor called ${slug}.`, { fix });
  if (second && first.monitor.agent !== null) {
    throw new Refusal("invalid", `Several agents have a monitor called ${slug}. Name the agent too.`, {
      field: "agent",
      fix,
    });
  }
  return first;
}

export async function listPings(sql: ISql, monitorId: number): Promise<MonitorDetail["pings"]> {
  const rows = await sql<{ ping: MonitorDetail["pings"][number] }[]>`
    select ping from outbox_routines.ping_views where monitor_id = ${monitorId} order by number desc`;
  return rows.map(({ ping }) => ping);
}

export async function removeMonitor(sql: ISql, monitorId: number): Promise<void> {
  await sql`select outbox_routines.remove_monitor(${monitorId})`;
}
