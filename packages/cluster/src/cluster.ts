import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { ClusterError } from "./cluster-error.ts";
import { createCluster, superuser } from "./create.ts";
import { hasErrorCode, readIfPresent } from "./files.ts";
import { adoptOrLaunch, pollMs } from "./launch.ts";
import { type Layout, layoutInside } from "./layout.ts";
import { rotateLog } from "./log.ts";
import type { ClusterOptions, StopMode } from "./options.ts";
import { liveServer } from "./pid-file.ts";
import { loopback, rememberPort } from "./port.ts";

export interface Cluster {
  superuserUrl: string;
  port: number;
  /** The server was already running, and keeps the port and settings that it was started with. */
  adopted: boolean;
  /** Stops the server, adopted or not, and waits until it is gone. Safe to repeat. */
  stop(mode?: StopMode): Promise<void>;
  /** Resolves when the server has gone, for whatever reason. */
  exited: Promise<void>;
}

const stopSignals: Record<StopMode, NodeJS.Signals> = { fast: "SIGINT", immediate: "SIGQUIT" };
const adoptedPollMs = 250;
const rotateEveryMs = 60_000;

/** Returns a server that accepts connections, creating the cluster on first use. */
export async function startCluster(options: ClusterOptions): Promise<Cluster> {
  const layout = layoutInside(options.dir);
  if (!existsSync(layout.root)) await createCluster(layout, options.durable ?? true);
  const password = readPassword(layout);
  await rotateLog(layout.log);
  const { pid, port, childExit } = await adoptOrLaunch(layout, options);
  rememberPort(layout, port);
  const exited = childExit ?? untilGone(layout, pid, () => delay(adoptedPollMs, undefined, { ref: false }));
  const rotating = setInterval(() => rotateLog(layout.log).catch(() => {}), rotateEveryMs).unref();
  return {
    superuserUrl: `postgres://${superuser}:${encodeURIComponent(password)}@${loopback}:${port}/postgres`,
    port,
    adopted: !childExit,
    exited: exited.finally(() => clearInterval(rotating)),
    async stop(mode = "fast"): Promise<void> {
      await stopServer(layout, pid, mode);
      await childExit;
    },
  };
}

/** Stops the folder's server if it is running, then deletes `dir` with everything in it. */
export async function destroyCluster(dir: string): Promise<void> {
  const layout = layoutInside(dir);
  const server = liveServer(layout.data);
  if (server) await stopServer(layout, server.pid, "immediate");
  await rm(dir, { recursive: true, force: true });
}

async function stopServer(layout: Layout, pid: number, mode: StopMode): Promise<void> {
  try {
    if (isServing(layout, pid)) process.kill(pid, stopSignals[mode]);
  } catch (error) {
    if (!hasErrorCode(error, "ESRCH")) throw error;
  }
  await untilGone(layout, pid, () => delay(pollMs));
}

async function untilGone(layout: Layout, pid: number, pause: () => Promise<void>): Promise<void> {
  while (isServing(layout, pid)) await pause();
}

function isServing(layout: Layout, pid: number): boolean {
  return liveServer(layout.data)?.pid === pid;
}

function readPassword(layout: Layout): string {
  const password = readIfPresent(layout.password)?.trim();
  if (password) return password;
  throw new ClusterError(
    `The database password, ${layout.password}, is missing. Restore it from a backup, or delete ${layout.root} with all its data to start empty.`,
  );
}
