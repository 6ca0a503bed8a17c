import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import pRetry from "p-retry";
import { accountOwning } from "./account.ts";
import { ClusterError } from "./cluster-error.ts";
import { readIfPresent } from "./files.ts";
import type { Layout } from "./layout.ts";
import { lastLogLines, logSize } from "./log.ts";
import type { ClusterOptions } from "./options.ts";
import { clearMisleadingPidFile, identitySetting, liveServer, type Server } from "./pid-file.ts";
import { choosePort, loopback } from "./port.ts";
import { postgresForCluster } from "./programs/postgres.ts";
import { spawnOnFolder } from "./programs/run.ts";

/** A server announces its state only in its pid file, so waiting for it means polling, as in pg_ctl. */
export const pollMs = 20;

/** Failures that pass: a concurrent start holds the lock, or a killed server's backends are still exiting. */
const folderInUse = /lock file "postmaster\.pid" (already exists|is empty)|pre-existing shared memory block/;
/** Another program took the port between the probe and the start. */
const portInUse = /could not bind/;

export interface LaunchedServer extends Server {
  /** Present when the server is a child of this process. */
  childExit?: Promise<void>;
}

/** PostgreSQL's own lock on the data folder decides between concurrent starts; the loser adopts the winner's server. */
export function adoptOrLaunch(layout: Layout, options: ClusterOptions): Promise<LaunchedServer> {
  return pRetry(async () => (await settledServer(layout.data)) ?? launch(layout, options), {
    // Up to version 14, a killed server's autovacuum launcher can wait 20 s for the dead statistics collector.
    maxRetryTime: 30_000,
    retries: Number.POSITIVE_INFINITY,
    minTimeout: 50,
    maxTimeout: 1000,
    shouldRetry: ({ error: { message } }) =>
      folderInUse.test(message) || (options.port === undefined && portInUse.test(message)),
  });
}

/** Waits out a start or a shutdown. There is no deadline, since crash recovery takes as long as the WAL is. */
async function settledServer(data: string): Promise<Server | undefined> {
  for (;;) {
    const server = liveServer(data);
    if (!server || server.ready) return server;
    await delay(pollMs);
  }
}

async function launch(layout: Layout, options: ClusterOptions): Promise<LaunchedServer> {
  const major = majorVersionOf(layout);
  const account = accountOwning(layout.data);
  const { postgres } = postgresForCluster(layout.data, major, account);
  const port = options.port ?? (await choosePort(layout));
  const settings = [identitySetting(layout.data), ...serverSettings(port, options)];
  const sizeBefore = logSize(layout.log);
  clearMisleadingPidFile(layout.data);
  const child = spawnOnFolder({
    program: postgres,
    account,
    folder: layout.data,
    log: layout.log,
    detached: true,
    args: (folder) => ["-D", folder, ...settings.flatMap((setting) => ["-c", setting])],
  });
  await once(child, "spawn");
  const childExit = new Promise<void>((resolve) => child.once("exit", () => resolve()));
  while (child.exitCode === null && child.signalCode === null) {
    const server = liveServer(layout.data);
    if (server?.ready && server.pid === child.pid) return { ...server, childExit };
    await delay(pollMs);
  }
  throw new ClusterError(
    `PostgreSQL did not start. Fix what ${layout.log} reports and start again:\n${await lastLogLines(layout.log, sizeBefore)}`,
  );
}

function majorVersionOf(layout: Layout): number {
  const major = Number(readIfPresent(join(layout.data, "PG_VERSION")));
  if (major > 0) return major;
  throw new ClusterError(
    `${layout.data} is not a PostgreSQL data folder. Restore it from a backup, or delete ${layout.root} to start empty.`,
  );
}

function serverSettings(port: number, { durable = true, maxConnections = 200 }: ClusterOptions): string[] {
  return [
    `listen_addresses=${loopback}`,
    `port=${port}`,
    "unix_socket_directories=",
    `max_connections=${maxConnections}`,
    `fsync=${durable ? "on" : "off"}`,
    // Failed statements and their details can quote passwords and message bodies.
    "log_min_error_statement=panic",
    "log_error_verbosity=terse",
    // A healthy server should write nothing to the log.
    "log_checkpoints=off",
  ];
}
