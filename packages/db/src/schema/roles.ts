import { createHash } from "node:crypto";
import type { ISql } from "postgres";
import { only } from "../connect.ts";
import { queueSchema } from "./queue-schema.ts";

export const services = ["api", "relay", "watchdog"] as const;
export type Service = (typeof services)[number];

/** Roles belong to the whole server, so the name carries the database's: a staging login must not open production. */
export async function roleName(sql: ISql, ...parts: string[]): Promise<string> {
  const { database } = only(await sql<{ database: string }[]>`select current_database() as database`);
  const name = [`outbox_${parts[0]}`, ...parts.slice(1), database].join(".");
  // Postgres would cut a longer name short without a word, and two could then collide.
  if (/^[\x21-\x7e]{1,63}$/.test(name)) return name;
  return `outbox_${parts[0]}.${createHash("sha256").update(name).digest("hex").slice(0, 24)}`;
}

/** postgres.js reads a dot in an identifier as a qualifier, and role names contain dots. */
export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export async function roleExists(sql: ISql, name: string): Promise<boolean> {
  return (await sql`select from pg_roles where rolname = ${name}`).count > 0;
}

/** Gives each role what the routines have allowed it. None may write to a table: every change goes through a routine. */
export async function grantRoles(sql: ISql): Promise<void> {
  await sql`revoke all on all routines in schema outbox, outbox_routines from public`;
  const roles = await sql<{ kind: string; privileges: string[] }[]>`
    select role as kind, array_agg(privilege) as privileges from outbox_routines.privileges group by role`;
  for (const { kind, privileges } of roles) {
    const name = await roleName(sql, kind);
    if (!(await roleExists(sql, name))) await sql.unsafe(`create role ${quoted(name)}`);
    const grants = ["usage on schema outbox, outbox_routines", ...privileges];
    await sql.unsafe(grants.map((privilege) => `grant ${privilege} to ${quoted(name)}`).join(";"));
  }
  const relay = quoted(await roleName(sql, "relay"));
  await sql.unsafe(`
    grant usage on schema ${queueSchema} to ${relay};
    grant select, insert, update, delete on all tables in schema ${queueSchema} to ${relay};
    grant usage, select, update on all sequences in schema ${queueSchema} to ${relay}`);
}
