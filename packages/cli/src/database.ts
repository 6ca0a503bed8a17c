import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Cluster, startCluster } from "@outbox/cluster";
import { readDatabaseUrl, Secret } from "@outbox/core";
import { connect, ensureOwner, hasRunningServices, migrate, requireSchema, type Sql } from "@outbox/db";
import { backUpBeforeMigrating } from "./backup/before-migrating.ts";
import type { Context } from "./context.ts";
import { makeHome } from "./home.ts";
import { printError } from "./output/print.ts";

export interface Database {
  url: Secret;
  /** Set if it is the private cluster. */
  cluster?: Cluster;
  /** Stops the private cluster if this process started it and no service has come to use it. */
  release(): Promise<void>;
}

export function clusterFolder(home: string): string {
  return join(home, "postgres");
}

/** DATABASE_URL, or else the private cluster, which is started and on first use made. */
export async function findDatabase({ env, home, sandbox }: Context): Promise<Database> {
  const configured = readDatabaseUrl(env);
  if (configured) return { url: configured, release: async () => {} };

  makeHome(home);
  const dir = clusterFolder(home);
  const isNew = !existsSync(dir);
  const cluster = await startCluster({ dir });
  const superuserUrl = new Secret(cluster.superuserUrl);
  const release = async (): Promise<void> => {
    if (!cluster.adopted && !(await hasRunningServices(superuserUrl).catch(() => false))) await cluster.stop();
  };
  try {
    const url = await ensureOwner(superuserUrl, "outbox");
    if (isNew) await migrate(url, sandbox);
    return { url, cluster, release };
  } catch (error) {
    await release();
    throw error;
  }
}

export async function withDatabaseUrl<Result>(
  context: Context,
  work: (url: Secret) => Promise<Result>,
): Promise<Result> {
  const { url, release } = await findDatabase(context);
  return work(url).finally(release);
}

/** For work that reads every table. */
export const patientMs = 3_600_000;

/** For the commands that set things up with the owner's login. */
export function asOwner<Result>(
  context: Context,
  work: (sql: Sql, url: Secret) => Promise<Result>,
  deadlineMs = 60_000,
): Promise<Result> {
  return withDatabaseUrl(context, async (url) => {
    const sql = connect(url, { name: "admin", deadlineMs });
    try {
      await requireSchema(sql, context.sandbox);
      return await work(sql, url);
    } finally {
      await sql.end({ timeout: 0 });
    }
  });
}

/** Migrates, and backs up the private cluster first if that will change its tables. */
export async function upgrade({ env, home, sandbox }: Context, url: Secret): Promise<string[]> {
  const backup = readDatabaseUrl(env) ? undefined : await backUpBeforeMigrating(url, home);
  if (backup) printError(`Backed up the database to ${backup} before migrating it.`);
  return migrate(url, sandbox);
}
