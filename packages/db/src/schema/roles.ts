import { createHash } from "node:crypto";
import type { ISql } from "postgres";
import { only } from "../connect.ts";
import { queueSchema } from "./queue-schema.ts";

export const services = ["api", "relay", "watchdog"] as const;
export type Service = (typeof services)[number];

/** All that each service may do. None may write to a table: every change goes through a routine. */
const privileges: Record<Service, { reads: string[]; calls: string[] }> = {
  api: {
    reads: [
      "outbox_routines.callers",
      "outbox_routines.agent_names",
      "outbox_routines.message_views",
      "outbox.drafts",
      "outbox.addressees",
      "outbox.history",
    ],
    calls: ["iso", "admit", "review", "set_paused", "health_facts", "state_counts"],
  },
  relay: {
    reads: [],
    calls: [
      "register_account",
      "rest_account",
      "end_rest",
      "next_due",
      "claim",
      "claimed_body",
      "record_progress",
      "renew_leases",
      "recover_leases",
      "expire_messages",
      "tidy_up",
      "record_relay",
    ],
  },
  watchdog: { reads: [], calls: ["health_facts", "record_watchdog"] },
};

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

export async function grantRoles(sql: ISql): Promise<void> {
  await sql`revoke all on all functions in schema outbox_routines from public`;
  for (const service of services) {
    const name = await roleName(sql, service);
    const role = quoted(name);
    if (!(await roleExists(sql, name))) await sql.unsafe(`create role ${role}`);
    const { reads, calls } = privileges[service];
    await sql.unsafe(`
      grant usage on schema outbox, outbox_routines to ${role};
      grant select on ${["outbox.installation", "outbox.migrations", ...reads].join(", ")} to ${role};
      grant execute on function ${calls.map((call) => `outbox_routines.${call}`).join(", ")} to ${role}`);
  }
  const relay = quoted(await roleName(sql, "relay"));
  await sql.unsafe(`
    grant usage on schema ${queueSchema} to ${relay};
    grant select, insert, update, delete on all tables in schema ${queueSchema} to ${relay};
    grant usage, select, update on all sequences in schema ${queueSchema} to ${relay}`);
}
