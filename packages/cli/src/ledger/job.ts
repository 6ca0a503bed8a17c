import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants as flags, mkdtempSync, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { describeError } from "@outbox/core";
import { printError } from "../output/print.ts";

export interface JobOptions {
  /** Beside this process's own, which never hold the values from `.env`. */
  variables?: Record<string, string | undefined>;
  /** Sees the output as it passes. Without it, the job writes straight to ours. */
  onOutput?(stream: 0 | 1, text: string): void;
  /** Stops the job, and all that it has started. */
  stop?: AbortSignal;
  /** Its output may go on for a while after this. */
  onExit?(): void;
}

/** Time to save a checkpoint and print a hand-off. */
const stopGraceMs = 10_000;
const signals = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2"] as const;
const mostDrainSeconds = 3;

/** Runs a user's command, and gives its exit code as a shell would. */
export async function runJob(
  [program, ...args]: string[],
  { variables, onOutput, onExit, stop }: JobOptions = {},
): Promise<{ started: boolean; code: number }> {
  const pipes = onOutput && openPipes();
  const child = spawn(program as string, args, {
    stdio: ["inherit", ...[0, 1].map((index) => (onOutput ? (pipes?.[index]?.writeEnd ?? "pipe") : "inherit"))],
    env: { ...process.env, ...variables },
    // A process group of its own, at the price of the terminal.
    detached: stop !== undefined,
  });
  for (const { writeEnd } of pipes ?? []) closeSync(writeEnd);
  const send = (signal: NodeJS.Signals): void => signalJob(child, stop !== undefined, signal);
  // A terminal has already sent Ctrl-C or Ctrl-\ to the whole group.
  const forward = (signal: NodeJS.Signals): void =>
    void (["SIGINT", "SIGQUIT"].includes(signal) && process.stdin.isTTY && !stop ? null : send(signal));
  for (const signal of signals) process.on(signal, forward);
  let graceEnds: Promise<unknown> | undefined;
  stop?.addEventListener("abort", () => {
    send("SIGTERM");
    graceEnds = sleep(stopGraceMs).then(() => send("SIGKILL"));
  });

  const sources = pipes?.map(({ reader }) => reader) ?? [child.stdout, child.stderr];
  const output = passOutput(onOutput ? (sources as Readable[]) : [], onOutput);
  try {
    const [code, signal] = (await once(child, "exit").finally(onExit)) as [number | null, NodeJS.Signals];
    if (graceEnds) await Promise.race([output.ended, graceEnds]).then(() => send("SIGKILL"));
    await output.drained();
    return { started: true, code: code ?? 128 + constants.signals[signal] };
  } catch (error) {
    printError(`outbox: ${program} cannot be started: ${describeError(error)}`);
    return { started: false, code: (error as NodeJS.ErrnoException).code === "ENOENT" ? 127 : 126 };
  } finally {
    for (const signal of signals) process.off(signal, forward);
  }
}

function signalJob({ pid }: ChildProcess, isGroup: boolean, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(isGroup ? -pid : pid, signal);
  } catch {
    // It has already gone.
  }
}

/** Node's own pipes are sockets, on which a script's `> /dev/stderr` fails. They serve only where no real one can be made. */
function openPipes(): { reader: Readable; writeEnd: number }[] | undefined {
  let folder: string | undefined;
  try {
    folder = mkdtempSync(join(tmpdir(), "outbox-"));
    const paths = [join(folder, "out"), join(folder, "err")];
    execFileSync("mkfifo", paths, { stdio: "ignore" });
    return paths.map((path) => ({
      reader: new Socket({ fd: openSync(path, flags.O_RDONLY | flags.O_NONBLOCK), writable: false }),
      writeEnd: openSync(path, "w"),
    }));
  } catch {
    return undefined;
  } finally {
    if (folder) rmSync(folder, { recursive: true });
  }
}

function passOutput(
  sources: Readable[],
  onOutput: JobOptions["onOutput"],
): { ended: Promise<unknown>; drained(): Promise<void> } {
  let writing = 0;
  let written = 0;
  const ended = Promise.allSettled(
    sources.map(async (source, index) => {
      const decoder = new StringDecoder();
      for await (const chunk of source) {
        onOutput?.(index as 0 | 1, decoder.write(chunk));
        writing += 1;
        const isClosed = await new Promise((resolve) =>
          (index === 0 ? process.stdout : process.stderr).write(chunk, resolve),
        );
        writing -= 1;
        written += 1;
        // Our reader has gone, as `head` does. Closing the pipe tells the job so.
        if (isClosed) return;
      }
    }),
  );
  return {
    ended,
    // A daemon that the job leaves behind may hold its output open for ever, so a second of silence is an end too,
    // as are a few seconds in which our own reader was not what held it up.
    async drained() {
      for (let before = -1, seconds = 0; writing > 0 || (written !== before && seconds < mostDrainSeconds); ) {
        before = written;
        if (await Promise.race([ended, sleep(1000)])) return;
        if (writing === 0) seconds += 1;
      }
    },
  };
}
