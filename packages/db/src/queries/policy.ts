import type { Agent, AgentPolicy, Gate, RecipientHistory, Suppression } from "@outbox/core";
import type { ISql } from "postgres";
import { interval, only, rethrowRefusal } from "../connect.ts";
import { actorName, type Caller, unknownCaller } from "./callers.ts";

/** What is left out stays as it is. */
export interface AllowanceChange {
  limit?: number;
  perMs?: number;
  outsideCap?: boolean;
  grantedOnly?: boolean;
}

export async function readGate(sql: ISql): Promise<Gate> {
  return only(await sql<{ gate: Gate }[]>`select outbox_routines.describe_gate() as gate`).gate;
}

export async function setKind(sql: ISql, kind: string, change: AllowanceChange): Promise<void> {
  const { limit = null, perMs, outsideCap = null, grantedOnly = null } = change;
  const per = perMs ? interval(perMs) : null;
  await sql`select outbox_routines.set_kind(${kind}, ${limit}, ${per}, ${outsideCap}, ${grantedOnly})`.catch(
    rethrowRefusal,
  );
}

export async function removeKind(sql: ISql, kind: string): Promise<void> {
  await sql`select outbox_routines.remove_kind(${kind})`.catch(rethrowRefusal);
}

export async function setOverallCap(sql: ISql, { limit, perMs }: AllowanceChange): Promise<void> {
  await sql`select outbox_routines.set_overall_cap(${limit ?? null}, ${perMs ? interval(perMs) : null})`;
}

export async function setExempt(sql: ISql, caller: Caller, person: string, exempt: boolean): Promise<void> {
  await sql`select outbox_routines.set_exempt(${person}, ${exempt}, ${actorName(caller)})`;
}

/** Replaces the exemption that an earlier OPERATOR_EMAIL made. */
export async function exemptOperator(sql: ISql, person: string): Promise<void> {
  await sql`select outbox_routines.exempt_operator(${person})`;
}

export async function suppress(sql: ISql, caller: Caller, people: string[], note?: string): Promise<void> {
  const reason = JSON.stringify({ code: "operator", message: note || "An operator asked for it." });
  await sql`
    select outbox_routines.suppress(person, ${reason}::text::jsonb, ${actorName(caller)})
    from unnest(${people}::text[]) as person`;
}

export async function unsuppress(sql: ISql, person: string): Promise<void> {
  await sql`select outbox_routines.unsuppress(${person})`.catch(rethrowRefusal);
}

/** Newest first. `search` is any part of the address. */
export function listSuppressions(sql: ISql, limit: number, search = ""): Promise<Suppression[]> {
  return sql<Suppression[]>`
    select address, reason, actor, outbox_routines.iso(since) as since from outbox.suppressions s
    where ${search} = '' or strpos(address, ${search.toLowerCase()}) > 0
    order by s.since desc, address limit ${limit}`;
}

export async function readRecipient(sql: ISql, caller: Caller, person: string): Promise<RecipientHistory> {
  const agentId = caller.role === "agent" ? caller.id : null;
  const rows = await sql<{ found: RecipientHistory }[]>`
    select outbox_routines.describe_recipient(${person}, ${agentId}) as found`;
  return only(rows).found;
}

export async function listAgents(sql: ISql): Promise<Agent[]> {
  return only(await sql<{ agents: Agent[] }[]>`select outbox_routines.describe_agents() as agents`).agents;
}

/** Needs the owner's login. What the agent has waiting is judged again. */
export async function setAgentPolicy(sql: ISql, name: string, policy: Partial<AgentPolicy>): Promise<void> {
  const { count } = await sql`
    update outbox.agents set
      daily_mails = coalesce(${policy.dailyMails ?? null}, daily_mails),
      daily_texts = coalesce(${policy.dailyTexts ?? null}, daily_texts),
      approval = coalesce(${policy.approve ?? null}, approval),
      allow = coalesce(${policy.allow ?? null}::text[], allow),
      granted_kinds = coalesce(${policy.kinds ?? null}::text[], granted_kinds),
      waived_checks = coalesce(${policy.waive ?? null}::text[], waived_checks)
    where name = ${name} and id > 0`;
  if (count === 0) throw unknownCaller("agent", name);
  if (policy.allow) await sql`select outbox_routines.rescreen_agent(${name})`;
}
