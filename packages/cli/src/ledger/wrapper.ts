import { execFileSync } from "node:child_process";
import { basename } from "node:path";
import { type Budget, parseDuration, type RunClaim, Secret, type Variables } from "@outbox/core";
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
      // More than is stored, so that the cut leaves no half of a secret.
      tail = (tail + text).slice(-2 * receiptLimits.tailLength);
    },
    onExit: () => clearInterval(timer),
  });

  const [out, err] = [readers[0].end(), readers[1].end()];
  const stoppedBy: Budget | undefined = stop.signal.reason;
  // These are kept as written: a masked path or id would be a ghost.
  const { status, outputs, ...receipt } = out.status ? out : err;
  const printed = {
    ...receipt,
    failedAssertions: [out, err].flatMap(({ failedAssertions = [] }) => failedAssertions),
    tail,
  };
  const run = await recording.finish({
    ...masked(printed, context.variables),
    status,
    outputs,
    exitCode: code,
    stoppedBy,
  });
  // Cron mails whatever is printed, so only what a person should hear of is.
  if (run && (stoppedBy || run.status === "ghost")) printError(`outbox: ${runSummary(run).join(" ")}`);
  if (run && context.json && tail && !tail.endsWith("\n")) process.stdout.write("\n");
  if (run) print(context, run, () => []);
  return stoppedBy ? stoppedExitCode : code;
}

/** A job that runs under `set -x`, or dumps its settings as it fails, prints its credentials. */
function masked<Printed>(printed: Printed, variables: Variables): Printed {
  const secrets = Object.entries({ ...variables, ...process.env })
    .flatMap(([name, value = ""]) => [
      /(?:TOKEN|SECRET|PASSWORD|PASS|KEY|WEBHOOK_URL)(?:_|$)/i.test(name) && !/^[~.]*\//.test(value) ? value : "",
      /^[\w+]+:\/\/[^/:]*:([^/]+)@/.exec(value)?.[1] ?? "",
    ])
    // A shorter one may be an ordinary word.
    .filter((value) => value.length >= 8)
    .map((value) => new Secret(value));
  return JSON.parse(JSON.stringify(printed), (_, value) =>
    typeof value === "string" ? secrets.reduce((text, secret) => secret.scrub(text), value) : value,
  );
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
