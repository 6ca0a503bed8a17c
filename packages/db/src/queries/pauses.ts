import type { PauseScope } from "@outbox/core";
import type { ISql } from "postgres";
import { rethrowRefusal } from "../connect.ts";
import { actorName, type Caller } from "./callers.ts";

export async function setPaused(sql: ISql, caller: Caller, paused: boolean, scope: PauseScope): Promise<void> {
  const { account = null, agent = null, note = null } = scope;
  await sql`select outbox_routines.set_paused(${paused}, ${account}, ${agent}, ${actorName(caller)}, ${note})`.catch(
    rethrowRefusal,
  );
}
