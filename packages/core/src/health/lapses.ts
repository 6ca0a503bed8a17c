import type { Check } from "../check.ts";
import type { Lapse } from "./facts.ts";
import { monitorName, monitorPage } from "./monitors.ts";
import { code, count, utc } from "./wording.ts";

const nouns = { monitor: "Monitor", task: "Task", probe: "Probe" };
/** An outage holds back a run's report, and with it the end of the run. */
const recoveryMs = 600_000;

/** What is over already, under the id of the check that would have found it at the time. It is no part of health. */
export function lapseCheck({ kind, agent, name: slug, cause, at, exitCode, runId }: Lapse, runs: number): Check {
  const name = monitorName({ agent, slug });
  const failed = cause === "failing";
  const ending = exitCode ? `exited with ${exitCode}` : "failed";
  const run = `${runs > 1 ? "The latest" : "It"} ${failed ? ending : "was closed, past its deadline,"}`;
  const finding = {
    status: "failing",
    title: `${nouns[kind]} ${code(name)} had ${count(runs, failed ? "failed run" : "overdue run")}`,
    expected: failed ? "Each run succeeds." : "Each run finishes by its deadline.",
    found: `${run} at ${utc(at)}. It was over before the watchdog looked.`,
    since: at,
    recoveryMs: failed ? undefined : recoveryMs,
  } as const;
  return kind === "monitor"
    ? {
        ...finding,
        id: `monitor:${name}`,
        causes: [cause],
        next: `Read the job's log, and its pings: ${code(`outbox monitor show ${name}`)}`,
        page: monitorPage({ agent, slug }),
      }
    : {
        ...finding,
        id: `${failed ? kind : "unresolved"}:${name}`,
        causes: [],
        next: `Read it: ${code(`outbox run show ${runId}`)}`,
        page: `/runs/${runId}`,
      };
}
