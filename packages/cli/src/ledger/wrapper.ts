import { execFileSync } from "node:child_process";
import { basename } from "node:path";
import { type Budget, parseDuration, type RunClaim } from "@outbox/core";
import { ReceiptReader, receiptLimits, runSummary } from "@outbox/core/ledger";
import type { Context } from "../context.ts";
import { print, printError } from "../output/print.ts";
import { runJob } from "./job.ts";
import { Recording } from "./recording.ts";

/** As timeout(1) exits. */
const stoppedExitCode = 124;
const pollMs = 1000;

/** Runs a job as a run of its task. Gives the job's exit code, whatever the ledger makes of it. */
export async function wrap(context: Context, claim: RunClaim, command: string[]): Promise<number> {
  // The arguments may hold secrets, so only the program is named.
  const producer = {
    trigger: process.stdin.isTTY ? "manual" : "schedule",
    job: basename(command[0] as string),
    commit: currentCommit(),
  };
  const recording = new Recording(context, { ...producer, ...claim });
  await recording.start();

  const stop = new AbortController();
  const isMetered = claim.maxSteps !== undefined || claim.maxCost !== undefined;
  const stopAt = performance.now() + (parseDuration(claim.maxTime ?? "") ?? Number.POSITIVE_INFINITY);
  let polling: Promise<void> | undefined;
  const timer = setInterval(() => {
    // The time limit needs no API.
    if (performance.now() >= stopAt) stop.abort("time");
    const { run } = recording;
    if (run?.stop && run.stop !== "time" && !run.finishedAt) stop.abort(run.stop);
    if (!run || isMetered) {
      polling ??= recording
        .refresh()
        .then(() => new Promise((resolve) => setTimeout(resolve, pollMs)))
        .then(() => (polling = undefined));
    }
  }, 50);

  const readers = [new ReceiptReader(), new ReceiptReader()] as const;
  let tail = "";
  const { code } = await runJob(command, {
    variables: { OUTBOX_RUN: recording.id, OUTBOX_CHECKPOINT: recording.run?.checkpoint ?? undefined },
    stop: isMetered || claim.maxTime ? stop.signal : undefined,
    onOutput(stream, text) {
      readers[stream].write(text);
      tail = (tail + text).slice(-receiptLimits.tailLength);
    },
    onExit: () => clearInterval(timer),
  });

  const [out, err] = [readers[0].end(), readers[1].end()];
  const stoppedBy: Budget | undefined = stop.signal.reason;
  const run = await recording.finish({
    ...(out.status ? out : err),
    failedAssertions: [out, err].flatMap(({ failedAssertions = [] }) => failedAssertions),
    exitCode: code,
    stoppedBy,
    tail,
  });
  // Cron mails whatever is printed, so only what a person should hear of is.
  if (run && (stoppedBy || run.status === "ghost")) printError(`outbox: ${runSummary(run).join(" ")}`);
  if (run && context.json && tail && !tail.endsWith("\n")) process.stdout.write("\n");
  if (run) print(context, run, () => []);
  return stoppedBy ? stoppedExitCode : code;
}

function currentCommit(): string | undefined {
  try {
    return execFileSync("git", ["rev-parse", "HEAD"], {
      encoding: "utf8",
      stdio: ["ignore", "pipe", "ignore"],
      timeout: 2000,
    }).trim();
  } catch {
    return undefined;
  }
}
