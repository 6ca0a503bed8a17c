import { createHash } from "node:crypto";
import { describeError, Refusal, type RunClaim } from "@outbox/core";
import { slugPattern } from "@outbox/core/monitors";
import type { Context } from "../context.ts";
import { exit } from "../exit.ts";
import { Recording } from "../ledger/recording.ts";
import { print } from "../output/print.ts";

export interface ProbeOptions extends Pick<RunClaim, "every" | "cron" | "tz" | "grace"> {
  name?: string;
}

export interface Findings {
  problems: string[];
  /** What was seen. `status` shows the last. */
  evidence: string[];
  counts?: Record<string, number>;
}

/** Unnamed probes of different things get different names, so that one's success cannot hide another's failure. */
export function probeName(kind: string, { name }: ProbeOptions, subject: string[]): string {
  const digest = createHash("sha256").update(JSON.stringify(subject.toSorted())).digest("hex");
  const chosen = name?.trim().toLowerCase() ?? `${kind}-${digest.slice(0, 8)}`;
  if (slugPattern.test(chosen)) return chosen;
  throw new Refusal("invalid", "--name must be 1 to 100 letters, digits, hyphens and underscores.", {
    fix: "Use one such as nginx.",
  });
}

/** Looks, prints what it finds, and reports it as a run. To be unable to look is a finding too. */
export async function runProbe(
  context: Context,
  kind: string,
  task: string,
  { every, cron, tz, grace }: ProbeOptions,
  look: () => Promise<Findings>,
): Promise<number> {
  const recording = new Recording(context, {
    task,
    trigger: "probe",
    job: `probe ${kind}`,
    oftenIdle: true,
    every,
    cron,
    tz,
    grace,
  });
  await recording.start();
  const findings = await look().catch((error): Findings => ({ problems: [describeError(error)], evidence: [] }));
  const { problems, evidence, counts } = findings;
  const ok = problems.length === 0;
  const run = await recording.finish({
    status: ok ? "complete" : "failed",
    issues: problems.slice(0, 100),
    evidence: evidence.slice(-100),
    counts,
  });
  print(context, { name: task, ok, ...findings, run: run?.id ?? null }, () => [
    [ok ? { text: "OK", style: "green" } : { text: "FAILING", style: "red" }, ` probe ${task}`],
    ...[...problems, ...evidence].map((line) => `  ${line}`),
  ]);
  return ok ? exit.done : exit.failed;
}
