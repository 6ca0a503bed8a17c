import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type Account, accountForNewCluster } from "../account.ts";
import { ClusterError } from "../cluster-error.ts";
import { findProgram, isExecutable, programFolders } from "./folders.ts";
import { installCommands } from "./install-commands.ts";
import { outputOf } from "./run.ts";

const oldestPostgres = 13;

export interface PostgresPrograms {
  major: number;
  postgres: string;
  initdb: string;
}

/** Packagers that keep one folder per major version, off the PATH: Debian, Red Hat and Homebrew. */
const versionedFolders: [parent: string, name: RegExp][] = [
  ["/usr/lib/postgresql", /^\d+$/],
  ["/usr", /^pgsql-\d+$/],
  ["/opt/homebrew/opt", /^postgresql(@\d+)?$/],
  ["/usr/local/opt", /^postgresql(@\d+)?$/],
  ["/home/linuxbrew/.linuxbrew/opt", /^postgresql(@\d+)?$/],
];

/** The programs that a new cluster would use. */
export function findPostgres(): PostgresPrograms | undefined {
  for (const programs of installations(accountForNewCluster())) return programs;
  return undefined;
}

export function postgresForNewCluster(): PostgresPrograms {
  const programs = findPostgres();
  if (programs) return programs;
  throw new ClusterError(
    `No PostgreSQL ${oldestPostgres} or later was found. Set DATABASE_URL to use a server of your own, or install it:\n${installAdvice()}`,
  );
}

/** A cluster opens only under the major version that created it. */
export function postgresForCluster(data: string, major: number, account: Account | undefined): PostgresPrograms {
  const otherMajors = new Set<number>();
  for (const programs of installations(account)) {
    if (programs.major === major) return programs;
    otherMajors.add(programs.major);
  }
  const found = otherMajors.size > 0 ? `only ${[...otherMajors].join(" and ")}` : "none";
  throw new ClusterError(
    `The cluster in ${data} needs PostgreSQL ${major}, and this machine has ${found}. The data is untouched. Install that version:\n` +
      `${installAdvice(major)}\nWith both versions installed, pg_upgrade can then move the cluster to the newer one.`,
  );
}

/** The oldest `pg_dump` or `psql` that is no older than the server, since pg_dump refuses a newer one. */
export function clientProgram(name: string, serverMajor: number): string {
  const [best] = [...new Set(candidateFolders(undefined))]
    .map((folder) => join(folder, name))
    .filter(isExecutable)
    .map((path) => ({ path, major: majorOf(path, undefined) }))
    .filter(({ major }) => major >= serverMajor)
    .sort((a, b) => a.major - b.major);
  if (best) return best.path;
  throw new ClusterError(
    `No ${name} of version ${serverMajor} or later was found. Install it:\n${installAdvice(serverMajor)}`,
  );
}

function majorOf(program: string, account: Account | undefined): number {
  return Number(outputOf(program, ["--version"], account)?.match(/\(PostgreSQL\) (\d+)/)?.[1]);
}

function installAdvice(major?: number): string {
  const pinned = (separator: string): string => (major ? `postgresql${separator}${major}` : "postgresql");
  const commands = installCommands({ debian: pinned("-"), brew: pinned("@"), conda: pinned("=") });
  return `${commands}\nPrograms elsewhere are found through PATH. Under root they must be outside root's home.`;
}

/** Asks each server for its version as `account`, which also rules out programs that it cannot reach. */
function* installations(account: Account | undefined): Generator<PostgresPrograms> {
  for (const folder of candidateFolders(account)) {
    const postgres = join(folder, "postgres");
    const initdb = join(folder, "initdb");
    if (!isExecutable(postgres) || !isExecutable(initdb)) continue;
    const major = majorOf(postgres, account);
    if (major >= oldestPostgres) yield { major, postgres, initdb };
  }
}

function* candidateFolders(account: Account | undefined): Generator<string> {
  yield* programFolders("postgres");
  const pgConfig = findProgram("pg_config");
  const configured = pgConfig && outputOf(pgConfig, ["--bindir"], account);
  if (configured) yield configured;
  for (const [parent, name] of versionedFolders) {
    const newestFirst = namesIn(parent)
      .filter((entry) => name.test(entry))
      .sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
    yield* newestFirst.map((entry) => join(parent, entry, "bin"));
  }
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}
