import type { Pause, PauseScope } from "@outbox/core";
import type { ISql } from "postgres";
import { rethrowRefusal } from "../connect.ts";
import { actorName, type Caller } from "./callers.ts";

export async function setPaused(sql: ISql, caller: Caller, paused: boolean, scope: PauseScope): Promise<void> {
  const { account = null, agent = null, note = null } = scope;
  await sql`select outbox_routines.set_paused(${paused}, ${account}, ${agent}, ${actorName(caller)}, ${note})`.catch(
    rethrowRefusal,
  );
}

export function listPauses(sql: ISql): Promise<Pause[]> {
  return sql<Pause[]>`
    select distinct account, agent, actor, note, outbox_routines.iso(since) as since from outbox_routines.pause_views order by since`;
}
