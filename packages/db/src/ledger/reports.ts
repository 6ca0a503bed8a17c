import type { Audit, Brief } from "@outbox/core";
import { type AuditFacts, audit } from "@outbox/core/audit";
import type { ISql } from "postgres";
import { interval } from "../connect.ts";
import type { Caller } from "../queries/callers.ts";
import { readFacts, readFigures } from "../queries/health.ts";
import { resultOf } from "./call.ts";
import { listDecisions } from "./decisions.ts";
import { listQuestions, listTasks } from "./tasks.ts";

const weekMs = 7 * 86_400_000;

export async function readBrief(sql: ISql, agent: Caller): Promise<Brief> {
  const [decisions, tasks, unfinished, messages, questions] = await Promise.all([
    listDecisions(sql),
    listTasks(sql, agent),
    resultOf<Brief["unfinished"]>(sql`select to_json(outbox_routines.unfinished_runs(${agent.id}))`),
    resultOf<Brief["messages"]>(sql`select to_json(outbox_routines.unsettled_messages(${agent.id}))`),
    listQuestions(sql, agent),
  ]);
  const halted = tasks.filter(({ haltedAt }) => haltedAt).map(({ name }) => name);
  return { agent: agent.name, decisions, halted, unfinished, messages, questions };
}

export async function readAudit(sql: ISql, spanMs = weekMs): Promise<Audit> {
  const own = await resultOf<AuditFacts>(sql`select outbox_routines.audit_facts(${interval(spanMs)})`);
  return audit(own, await readFacts(sql), await readFigures(sql));
}
