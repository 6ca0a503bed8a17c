import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chown, mkdir, mkdtemp, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { accountForNewCluster } from "./account.ts";
import { ClusterError } from "./cluster-error.ts";
import { hasErrorCode, syncToDisk } from "./files.ts";
import { type Layout, layoutAt } from "./layout.ts";
import { lastLogLines } from "./log.ts";
import { commandLineOf } from "./processes.ts";
import { postgresForNewCluster } from "./programs/postgres.ts";
import { spawnOnFolder } from "./programs/run.ts";

export const superuser = "postgres";

/** Builds the cluster aside and renames it into place, so that it exists whole or not at all. */
export async function createCluster(layout: Layout, durable: boolean): Promise<void> {
  const { initdb } = postgresForNewCluster();
  const dir = dirname(layout.root);
  await mkdir(dir, { recursive: true, mode: 0o700 });
  await removeAbandonedStaging(dir);
  const staging = layoutAt(await mkdtemp(join(dir, `.initdb-${process.pid}-`)));
  try {
    await initialise(staging, initdb, durable);
    await rename(staging.root, layout.root).catch((error: unknown) => {
      // A concurrent first start finished sooner, and its cluster serves both.
      if (!hasErrorCode(error, "ENOTEMPTY", "EEXIST")) throw error;
    });
    if (durable) await syncToDisk(dir);
  } finally {
    await rm(staging.root, { recursive: true, force: true });
  }
}

async function initialise(staging: Layout, initdb: string, durable: boolean): Promise<void> {
  const account = accountForNewCluster();
  await mkdir(staging.data, { mode: 0o700 });
  await writeFile(staging.password, randomBytes(32).toString("hex"), { mode: 0o600 });
  if (account) {
    await Promise.all(
      [staging.root, staging.data, staging.password].map((path) => chown(path, account.uid, account.gid)),
    );
  }
  const child = spawnOnFolder({
    program: initdb,
    account,
    folder: staging.root,
    log: staging.log,
    detached: false,
    args: (folder) => [
      `--pgdata=${layoutAt(folder).data}`,
      `--pwfile=${layoutAt(folder).password}`,
      `--username=${superuser}`,
      "--auth=scram-sha-256",
      "--encoding=UTF8",
      // The one locale that every machine has, and whose order no C library upgrade changes under an index.
      "--locale=C",
      ...(durable ? [] : ["--no-sync"]),
    ],
  });
  const [status] = await once(child, "exit");
  if (status !== 0) {
    throw new ClusterError(
      `${initdb} could not create a cluster in ${dirname(staging.root)}. Fix what it reports and start again:\n${await lastLogLines(staging.log)}`,
    );
  }
  // Root writes the log and the port here, so the server must not be able to swap them for links.
  if (account) await Promise.all([staging.root, staging.password].map((path) => chown(path, 0, 0)));
  await rm(staging.log);
  if (durable) await Promise.all([staging.password, staging.root].map(syncToDisk));
}

async function removeAbandonedStaging(dir: string): Promise<void> {
  for (const name of await readdir(dir)) {
    const creator = /^\.initdb-(\d+)-/.exec(name)?.[1];
    if (creator && !commandLineOf(Number(creator))) {
      // The creator's initdb may outlive it and still be writing.
      await rm(join(dir, name), { recursive: true, force: true, maxRetries: 5 });
    }
  }
}
