import { type ChildProcess, type SpawnOptions, spawn, spawnSync } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import type { Account } from "../account.ts";

/** Runs as `account`, with none of the caller's environment, which holds provider credentials. */
function isolated(account: Account | undefined): SpawnOptions {
  return { ...account, cwd: "/", env: { PATH: "/usr/bin:/bin", LC_ALL: "C", TZ: "UTC" } };
}

/** What a short command prints, or undefined if `account` cannot run it. */
export function outputOf(program: string, args: string[], account: Account | undefined): string | undefined {
  const { status, stdout } = spawnSync(program, args, { ...isolated(account), encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

export interface Invocation {
  program: string;
  account: Account | undefined;
  /** The folder that the program works in. */
  folder: string;
  /** Is given the path under which the program can reach `folder`. */
  args(folder: string): string[];
  /** Standard output and error are appended to this file, which outlives the caller as a pipe would not. */
  log: string;
  /** Gives the program a process group of its own, out of reach of the terminal's Ctrl-C. */
  detached: boolean;
}

/**
 * Starts a program on a folder. An unprivileged account cannot walk through root's private folders, so it
 * inherits this one already open and reaches it through /proc: no permission is loosened and no data moves.
 */
export function spawnOnFolder({ program, account, folder, args, log, detached }: Invocation): ChildProcess {
  const output = openSync(log, "a", 0o600);
  const inherited = account ? [openSync(folder, "r")] : [];
  try {
    return spawn(program, args(account ? "/proc/self/fd/3" : folder), {
      ...isolated(account),
      detached,
      stdio: ["ignore", output, output, ...inherited],
    });
  } finally {
    for (const descriptor of [output, ...inherited]) closeSync(descriptor);
  }
}
