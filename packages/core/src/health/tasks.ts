import type { Check } from "../check.ts";
import type { Ghost } from "../ledger/types.ts";
import { describeGhost, taskName } from "../ledger/wording.ts";
import type { Monitor } from "../monitors/monitor.ts";
import type { Facts } from "./facts.ts";
import type { TaskFacts } from "./ledger-facts.ts";
import { ago, code, count, exactly, quote, utc } from "./wording.ts";

const idleRunsToAlarm = 3;
/** After an outage, a run that was waiting to report gets this long to do so. */
const recoveryMs = 60_000;

export function taskChecks(facts: Facts): Check[] {
  const { taskCount, tasks } = facts.ledger;
  const findings = tasks.flatMap((task) => [overdue, ghost, outcome, idle].flatMap((rule) => rule(task, facts) ?? []));
  const isWell = taskCount > 0 && findings.every(({ status }) => status === "ok");
  return isWell
    ? [{ id: "tasks", status: "ok", title: `${count(taskCount, "task")} in order`, page: "/runs" }, ...findings]
    : findings;
}

/** Whether the task's own check says why its monitor is unhappy, and says more. */
export function explainsMonitor(facts: Facts, { agent, slug, status, finishedAt }: Monitor): boolean {
  // A monitor alarms even if the ledger cannot be read.
  const task = facts.errors.ledger
    ? undefined
    : facts.ledger.tasks.find((one) => one.name === slug && one.agent === (agent ?? one.agent));
  if (!task) return false;
  if (status === "failing") return task.latest?.finishedAt === finishedAt && (task.wentWrong || task.haltedAt !== null);
  return task.haltedAt !== null || task.overdue.length > 0;
}

function clearing(task: TaskFacts): string {
  return code(`outbox task clear ${taskName(task)}`);
}

function overdue(task: TaskFacts): Check | undefined {
  const [run] = task.overdue;
  if (!run) return undefined;
  const others = task.overdue.length > 1 ? " Nor have earlier runs." : "";
  return {
    id: `unresolved:${taskName(task)}`,
    status: "unknown",
    title: `Task ${code(taskName(task))} has an unresolved run`,
    expected: `A run is resolved within ${exactly(Date.parse(run.deadline) - Date.parse(run.startedAt))} of its claim.`,
    found: `Run ${code(run.id)} was claimed at ${utc(run.startedAt)}, and has not been resolved.${others}`,
    since: task.overdue.at(-1)?.deadline,
    details: run.lines.map(({ at, text }) => `${utc(at)} ${quote(text)}`),
    next: `See whether it is still going: ${code(`outbox run show ${run.id}`)}. If it is dead: ${clearing(task)}`,
    page: `/runs/${run.id}`,
    members: task.overdue.map(({ number }) => number),
    recoveryMs,
  };
}

function ghost(task: TaskFacts): Check | undefined {
  const [run] = task.ghosts;
  if (!run) return undefined;
  const others = task.ghosts.length > 1 ? " So did earlier runs." : "";
  return {
    id: `ghost:${taskName(task)}`,
    status: "failing",
    title: `Task ${code(taskName(task))} has a ghost`,
    expected: "Each claimed file exists and is not empty, and each claimed message has a receipt.",
    found: `Run ${code(run.id)} claimed work that is not there.${others} ${describeGhost(run.ghosts[0] as Ghost, quote)}`,
    since: task.ghosts.at(-1)?.finishedAt,
    details: run.ghosts.slice(1, 5).map((one) => describeGhost(one, quote)),
    next: `Have the work done, then where its files are: ${code(`outbox run verify ${run.id}`)}. Or close it: ${clearing(task)}`,
    page: `/runs/${run.id}`,
    members: task.ghosts.map(({ number }) => number),
  };
}

const outcomes: Record<string, string> = {
  unverified: "is unverified",
  assertion_failed: "has a failed assertion",
  partial: "was stopped with nothing saved",
};

/** How its latest run ended. A halt takes the place of the failure that caused it, as news under the same id. */
function outcome(task: TaskFacts, facts: Facts): Check | undefined {
  const { latest, isProbe, haltedAt, haltAfter, wentWrong } = task;
  const name = `${isProbe ? "Probe" : "Task"} ${code(taskName(task))}`;
  const base = { id: `${isProbe ? "probe" : "task"}:${taskName(task)}`, page: latest ? `/runs/${latest.id}` : "/runs" };
  const why = latest?.why && wentWrong ? ` Run ${code(latest.id)}: ${quote(latest.why)}` : "";
  if (haltedAt) {
    return {
      ...base,
      status: "failing",
      title: `${name} is halted`,
      expected: `Fewer than ${count(haltAfter, "failure")} in a row.`,
      found: `It kept failing, and no run of it will start.${why}`,
      since: haltedAt,
      next: `Read ${code(`outbox run list --task ${taskName(task)}`)}, fix the cause, then: ${clearing(task)}`,
      members: [Date.parse(haltedAt)],
    };
  }
  if (!latest) return undefined;
  if (!wentWrong) {
    if (!isProbe || latest.status !== "complete") return undefined;
    return {
      ...base,
      status: "ok",
      title: `${name} passed ${ago(facts, latest.finishedAt)}`,
      found: quote(latest.evidence ?? ""),
    };
  }
  return {
    ...base,
    status: "failing",
    title: `${name} ${(!isProbe && outcomes[latest.status]) || "failed"}`,
    expected: isProbe
      ? "The probe finds what it was told to expect."
      : "Each run succeeds, and shows evidence if its task requires a receipt.",
    found: why.trim(),
    since: latest.finishedAt,
    details: latest.issues
      .filter((issue) => issue !== latest.why)
      .slice(0, 10)
      .map(quote),
    next: `A good run ends this alarm. Read this one: ${code(`outbox run show ${latest.id}`)}`,
  };
}

function idle(task: TaskFacts): Check | undefined {
  if (task.idleStreak < idleRunsToAlarm || !task.latest) return undefined;
  return {
    id: `idle:${taskName(task)}`,
    status: "failing",
    title: `Task ${code(taskName(task))} produces no output`,
    expected: `Some output in any ${idleRunsToAlarm} runs in a row.`,
    found: `Its last ${task.idleStreak} receipts name none. The latest is from run ${code(task.latest.id)}.`,
    next: `Check that its input still arrives. If this is normal: ${code(`outbox task set ${taskName(task)} --often-idle`)}`,
    page: `/runs/${task.latest.id}`,
  };
}
