import { createHash } from "node:crypto";
import { type Secret, SetupError } from "@outbox/core";
import type { TransactionSql } from "postgres";
import { connect, only, sqlState } from "../connect.ts";
import { migrations, readSql } from "../sql-files.ts";
import { migrateQueueSchema } from "./queue-schema.ts";
import { grantRoles } from "./roles.ts";
import { type Installation, refuseNewerSchema, refuseOtherMode } from "./version.ts";

/** "outbox" in ASCII. */
const migrationLock = 0x6f7574626f78;

/** Brings the database up to this release, all or nothing, and returns the names of the migrations that it ran. */
export async function migrate(url: Secret, sandbox: boolean): Promise<string[]> {
  // A migration may rewrite a large table, so its deadline is generous.
  const sql = connect(url, { name: "migrate", deadlineMs: 3_600_000 });
  try {
    return await sql.begin(async (tx) => {
      await tx`select pg_advisory_xact_lock(${migrationLock}::bigint)`;
      const applied = await applyMigrations(tx);
      await tx`insert into outbox.installation (sandbox) values (${sandbox}) on conflict do nothing`;
      const installation = only(await tx<(Installation & { checksum: string | null })[]>`table outbox.installation`);
      refuseOtherMode(installation, sandbox);
      await installRoutines(tx, applied.length > 0 ? null : installation.checksum);
      await migrateQueueSchema(url);
      await grantRoles(tx);
      return applied;
    });
  } catch (cause) {
    if (sqlState(cause) !== "42501") throw cause;
    throw new SetupError(
      `Migrating needs the owner's login, which has CREATEROLE and may create schemas in this database (${(cause as Error).message}).`,
      { cause },
    );
  } finally {
    await sql.end({ timeout: 0 });
  }
}

async function applyMigrations(tx: TransactionSql): Promise<string[]> {
  await tx`create schema if not exists outbox`;
  await tx`
    create table if not exists outbox.migrations (
      version integer primary key, name text not null, applied_at timestamptz not null default now()
    )`;
  const { version } = only(
    await tx<{ version: number }[]>`select coalesce(max(version), 0) as version from outbox.migrations`,
  );
  refuseNewerSchema(version);

  const pending = migrations.filter((migration) => migration.version > version);
  // Views among the routines would pin the columns that a migration changes.
  if (pending.length > 0) await tx`drop schema if exists outbox_routines cascade`;
  await tx`set local search_path = outbox`;
  for (const { version, name } of pending) {
    await tx.unsafe(readSql(`migrations/${name}`));
    await tx`insert into outbox.migrations (version, name) values (${version}, ${name})`;
  }
  return pending.map(({ name }) => name);
}

/** Routines hold no data, so they are replaced whole, and today's logic can be read in one place. */
async function installRoutines(tx: TransactionSql, installedChecksum: string | null): Promise<void> {
  const source = readSql("routines");
  const checksum = createHash("sha256").update(source).digest("hex");
  if (checksum === installedChecksum) return;
  await tx`drop schema if exists outbox_routines cascade`;
  await tx`create schema outbox_routines`;
  await tx`set local search_path = outbox_routines, outbox`;
  await tx.unsafe(source);
  await tx`update outbox.installation set checksum = ${checksum}`;
}
