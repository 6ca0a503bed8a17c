import { type Decision, type DecisionCheck, type NewDecision, type OnceAnswer, Refusal } from "@outbox/core";
import { forbidding } from "@outbox/core/decisions";
import type { ISql } from "postgres";
import { interval, only, rethrowRefusal } from "../connect.ts";
import { actorName, type Caller } from "../queries/callers.ts";
import { resultOf } from "./call.ts";

export function listDecisions(sql: ISql, withLifted = false): Promise<Decision[]> {
  return resultOf(sql`select to_json(outbox_routines.list_decisions(${withLifted}))`);
}

export async function lockDecision(
  sql: ISql,
  caller: Caller,
  given: NewDecision,
): Promise<{ created: boolean; decision: Decision }> {
  const { subject, forbids = [], kinds = [], tombstone = false } = given;
  if (kinds.length > 0 && caller.role !== "operator") {
    throw new Refusal("forbidden", "Only an operator's decision can forbid a kind of message.", {
      field: "kinds",
      fix: "Leave kinds out, or ask an operator.",
    });
  }
  const decision = { ...given, forbids: forbids.length + kinds.length > 0 ? forbids : [subject], kinds, tombstone };
  return only(
    await sql<{ created: boolean; decision: Decision }[]>`
      select * from outbox_routines.lock_decision(${JSON.stringify(decision)}::text::jsonb, ${actorName(caller)})`.catch(
      rethrowRefusal,
    ),
  );
}

export function liftDecisions(
  sql: ISql,
  operator: Caller,
  { subject, id, note }: { subject?: string; id?: number; note?: string },
): Promise<Decision[]> {
  return resultOf(
    sql`select to_json(outbox_routines.lift_decisions(${subject ?? null}, ${id ?? null}, ${actorName(operator)}, ${note ?? null}))`,
  );
}

/** An agent's refusals are counted. An operator's are not, since they may be trying out a glob. */
export async function checkDecisions(sql: ISql, caller: Caller, target: string, cwd?: string): Promise<DecisionCheck> {
  const decisions = forbidding(await listDecisions(sql), target, cwd);
  for (const { id } of caller.role === "agent" ? decisions : []) {
    await sql`select outbox_routines.record_refusal(${id}, ${actorName(caller)}, ${target})`;
  }
  return { target, allowed: decisions.length === 0, decisions };
}

export function takeOnce(sql: ISql, caller: Caller, key: string, everyMs: number, ticket: string): Promise<OnceAnswer> {
  return resultOf(sql`select outbox_routines.take_once(${key}, ${interval(everyMs)}, ${ticket}, ${actorName(caller)})`);
}

/** Returns whether it was held. */
export function releaseOnce(sql: ISql, caller: Caller, key: string, ticket?: string): Promise<boolean> {
  if (!ticket && caller.role !== "operator") {
    throw new Refusal("forbidden", "An agent can give back a key only with the ticket that took it.", {
      fix: "Ask an operator.",
    });
  }
  return resultOf(sql`select outbox_routines.release_once(${key}, ${ticket ?? null})`);
}
