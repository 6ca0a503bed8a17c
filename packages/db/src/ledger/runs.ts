import type { ClaimedFile, Run, RunClaim, RunEnding, RunFilter, RunProgress } from "@outbox/core";
import { Refusal } from "@outbox/core";
import { claimedMessages, judgeEnding } from "@outbox/core/ledger";
import type { ISql } from "postgres";
import { only, rethrowRefusal, type Sql } from "../connect.ts";
import { findPingTarget, recordPing } from "../monitors/pings.ts";
import type { Caller } from "../queries/callers.ts";
import { resultOf, scopeOf } from "./call.ts";

/** Its durations are in milliseconds. */
export interface ParsedClaim extends Omit<RunClaim, "timeout" | "maxTime"> {
  id: string;
  elapsedMs: number;
  timeout?: number;
  maxTime?: number;
}

export async function startRun(sql: ISql, agent: Caller, claim: ParsedClaim): Promise<Run> {
  const run = await resultOf<Run | null>(
    sql`select outbox_routines.start_run(${agent.id}, ${JSON.stringify(claim)}::text::jsonb)`,
  );
  if (run) return run;
  throw new Refusal("halted", `Task ${claim.task} is halted, because it kept failing.`, {
    fix: `Do not run it, under this name or another. An operator can clear it: outbox task clear ${agent.name}/${claim.task}`,
  });
}

export function advanceRun(sql: ISql, agent: Caller, id: string, progress: RunProgress): Promise<Run> {
  return resultOf(
    sql`select outbox_routines.advance_run(${agent.id}, ${id}, ${JSON.stringify(progress)}::text::jsonb)`,
  );
}

/** Judges the ending, and reports it to the task's monitor in the same commit. */
export function finishRun(sql: Sql, agent: Caller, id: string, ending: RunEnding): Promise<Run> {
  const { exitCode = null, steps, cost, stoppedBy, handoff, files = [] } = ending;
  const verdict = judgeEnding(ending);
  const isClaim = ["complete", "partial", "unverified"].includes(verdict.status) && verdict.receipt;
  const judged = JSON.stringify({
    ...verdict,
    exitCode,
    steps,
    cost,
    stoppedBy,
    handoff,
    tail: verdict.status === "complete" ? undefined : ending.tail,
    files: isClaim ? files : [],
    messages: isClaim ? claimedMessages(isClaim.outputs, isClaim.evidence) : [],
  });
  return sql.begin(async (transaction) => {
    const { ended, failed, run } = only(
      await transaction<{ ended: boolean; failed: boolean; run: Run }[]>`
        select ended, went_wrong as failed, finished as run
        from outbox_routines.finish_run(${agent.id}, ${id}, ${judged}::text::jsonb)`.catch(rethrowRefusal),
    );
    const monitor = ended && (await findPingTarget(transaction, agent.id, run.task));
    if (monitor)
      await recordPing(transaction, monitor, { kind: failed ? "fail" : "success", runId: id, exitCode, body: run.why });
    return run;
  });
}

export function verifyRun(sql: ISql, caller: Caller, id: string, files: ClaimedFile[]): Promise<Run> {
  return resultOf(
    sql`select outbox_routines.verify_run(${scopeOf(caller)}, ${id}, ${JSON.stringify(files)}::text::jsonb)`,
  );
}

export function readRun(sql: ISql, caller: Caller, id: string): Promise<Run> {
  return resultOf(sql`select outbox_routines.read_run(${scopeOf(caller)}, ${id})`);
}

export function listRuns(sql: ISql, caller: Caller, filter: RunFilter): Promise<Run[]> {
  const { agent = null, task = null, status = null, before = null, limit = 50 } = filter;
  return resultOf(
    sql`select to_json(outbox_routines.list_runs(${scopeOf(caller)}, ${agent}, ${task}, ${status}, ${before}, ${limit}))`,
  );
}

export function listRunsToVerify(sql: ISql, caller: Caller): Promise<Run[]> {
  return resultOf(sql`select to_json(outbox_routines.runs_to_verify(${scopeOf(caller)}))`);
}
