import type { Check } from "../check.ts";
import type { Monitor } from "../monitors/monitor.ts";
import type { Facts } from "./facts.ts";
import { explainsMonitor } from "./tasks.ts";
import { code, count, exactly, utc } from "./wording.ts";

/** After an outage, a job gets time for one more report, but no longer than this. */
const longestRecoveryMs = 600_000;

export function monitorName({ agent, slug }: Pick<Monitor, "agent" | "slug">): string {
  return agent ? `${agent}/${slug}` : slug;
}

export function monitorPage({ agent, slug }: Pick<Monitor, "agent" | "slug">): string {
  return `/monitors/${slug}${agent ? `?agent=${encodeURIComponent(agent)}` : ""}`;
}

export function describeSchedule({ everyMs, cron, tz }: Monitor): string {
  return everyMs === null ? `${cron} in ${tz}` : `every ${exactly(everyMs)}`;
}

export function monitorChecks(facts: Facts): Check[] {
  const { total, troubled } = facts.monitors;
  if (troubled.length > 0) {
    return troubled.flatMap((monitor) => {
      if (!explainsMonitor(facts, monitor)) return [monitorCheck(facts, monitor)];
      // A failure is the task's finding over again. Lateness is a symptom of it.
      return monitor.status === "failing" ? [] : [{ ...monitorCheck(facts, monitor), quiet: true }];
    });
  }
  return total > 0 ? [{ id: "monitors", status: "ok", title: `${count(total, "monitor")} on time` }] : [];
}

function monitorCheck(facts: Facts, monitor: Monitor): Check {
  const { status, finishedAt, failingSince, exitCode, oldestRun, graceMs, everyMs } = monitor;
  const name = `Monitor ${code(monitorName(monitor))}`;
  const base = {
    id: `monitor:${monitorName(monitor)}`,
    next: `Read the job's log, and its pings: ${code(`outbox monitor show ${monitorName(monitor)}`)}`,
    page: monitorPage(monitor),
    causes: [status],
  };
  if (failingSince) {
    return {
      ...base,
      status: "failing",
      title: `${name} is failing`,
      expected: "Each run succeeds.",
      found: `The run at ${utc(finishedAt ?? failingSince)} ${exitCode ? `exited with ${exitCode}` : "reported a failure"}.`,
      since: failingSince,
    };
  }

  const silence = (deadline: string): Check => ({
    ...base,
    status: "unknown",
    title: `${name} is late`,
    since: deadline,
    // Silence proves nothing unless an API was there to hear the ping.
    quiet: facts.api !== null && facts.api.beatAt < deadline && deadline <= facts.now,
    recoveryMs: Math.min((everyMs ?? graceMs) + graceMs, longestRecoveryMs),
  });
  if (status === "stuck" && oldestRun) {
    return {
      ...silence(oldestRun.deadline),
      title: `${name} has an unfinished run`,
      expected: `A run finishes within ${exactly(graceMs)} of its start.`,
      found: `${oldestRun.id ? `Run ${code(oldestRun.id)}` : "A run"} started at ${utc(oldestRun.startedAt)}, and has not reported since.`,
    };
  }
  return {
    ...silence(monitor.deadline),
    expected: `A ping by ${utc(monitor.deadline)}: ${code(describeSchedule(monitor))}, with ${exactly(graceMs)} of grace.`,
    found: finishedAt
      ? `The last run finished at ${utc(finishedAt)}${finishedAt > facts.now ? ", which is in the future" : ""}.`
      : `No run has finished since it was added at ${utc(monitor.createdAt)}.`,
  };
}
