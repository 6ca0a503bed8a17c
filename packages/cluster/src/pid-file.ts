import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "./files.ts";
import { commandLineOf } from "./processes.ts";

export interface Server {
  pid: number;
  port: number;
  /** False while it starts, recovers or shuts down. */
  ready: boolean;
}

/** A server setting that names the data folder on the command line, which tells its server from a reused pid. */
export function identitySetting(data: string): string {
  return `cluster_name=outbox-${statSync(data, { bigint: true }).ino}`;
}

/** The server that is running on this data folder, if any. */
export function liveServer(data: string): Server | undefined {
  const server = readPidFile(data);
  return server && commandLineOf(server.pid).split(" ").includes(identitySetting(data)) ? server : undefined;
}

/**
 * PostgreSQL clears a stale pid file itself, but not when the pid is a zombie or has gone to another of the
 * user's programs, as happens after a reboot. A file that names any PostgreSQL process is left for it to judge.
 */
export function clearMisleadingPidFile(data: string): void {
  const server = readPidFile(data);
  if (!server || !pidIsTaken(server.pid)) return;
  if (!/(^|\/)post(gres|master)([: ]|$)/.test(commandLineOf(server.pid))) rmSync(pidFileIn(data), { force: true });
}

function pidIsTaken(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function pidFileIn(data: string): string {
  return join(data, "postmaster.pid");
}

/** The lines are those of PostgreSQL's src/include/utils/pidfile.h; pg_ctl waits on the same status line. */
function readPidFile(data: string): Server | undefined {
  const [pid, , , port, , , , status] = readIfPresent(pidFileIn(data))?.split("\n") ?? [];
  return Number(pid) > 0 ? { pid: Number(pid), port: Number(port), ready: status?.trim() === "ready" } : undefined;
}
