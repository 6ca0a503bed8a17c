import type { Question, Task, TaskSettings } from "@outbox/core";
import { firstDue } from "@outbox/core/monitors";
import type { ISql } from "postgres";
import type { Sql } from "../connect.ts";
import { findPingTarget, monitorOwner } from "../monitors/index.ts";
import { actorName, type Caller } from "../queries/callers.ts";
import { resultOf, scopeOf } from "./call.ts";

export function listTasks(sql: ISql, caller: Caller): Promise<Task[]> {
  return resultOf(sql`select to_json(outbox_routines.list_tasks(${scopeOf(caller)}))`);
}

export function setTask(
  sql: ISql,
  caller: Caller,
  name: string,
  agent: string | undefined,
  settings: TaskSettings,
): Promise<Task> {
  return resultOf(sql`
    select outbox_routines.set_task(${scopeOf(caller)}, ${agent ?? null}, ${name}, ${JSON.stringify(settings)}::text::jsonb)`);
}

export function clearTask(sql: Sql, operator: Caller, name: string, agent: string | undefined): Promise<Task> {
  return sql.begin(async (transaction) => {
    const task = await resultOf<Task>(
      transaction`select outbox_routines.clear_task(${agent ?? null}, ${name}, ${actorName(operator)})`,
    );
    const monitor = await findPingTarget(
      transaction,
      (await monitorOwner(transaction, operator, task.agent)) as number,
      name,
    );
    if (monitor) {
      await transaction`select outbox_routines.excuse_monitor(${monitor.id}, ${new Date(firstDue(monitor, monitor.now.getTime()))})`;
    }
    return task;
  });
}

export function escalate(sql: ISql, agent: Caller, question: string, run: string | undefined): Promise<Question> {
  return resultOf(sql`select outbox_routines.escalate(${agent.id}, ${run ?? null}, ${question})`);
}

export function answerQuestion(sql: ISql, operator: Caller, id: number, answer: string): Promise<Question> {
  return resultOf(sql`select outbox_routines.answer_question(${id}, ${answer}, ${actorName(operator)})`);
}

export function listQuestions(sql: ISql, caller: Caller): Promise<Question[]> {
  return resultOf(sql`select to_json(outbox_routines.list_questions(${scopeOf(caller)}))`);
}
