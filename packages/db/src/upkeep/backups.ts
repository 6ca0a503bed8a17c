import type { Secret } from "@outbox/core";
import { connect, only, type Sql } from "../connect.ts";
import { roleExists, roleName } from "../schema/roles.ts";

/** What a backup or a restore must know about a database, whichever version of the schema it holds. */
export interface Survey {
  serverMajor: number;
  now: string;
  servicesRunning: boolean;
  outbox?: { version: number; sandbox: boolean; inUse: boolean };
}

async function briefly<Result>(url: Secret, work: (sql: Sql) => Promise<Result>): Promise<Result> {
  const sql = connect(url, { name: "admin" });
  return work(sql).finally(() => sql.end({ timeout: 0 }));
}

export function survey(url: Secret): Promise<Survey> {
  return briefly(url, async (sql) => {
    const { now, installed, ...server } = only(
      await sql<{ serverMajor: number; servicesRunning: boolean; now: Date; installed: boolean }[]>`
        select current_setting('server_version_num')::integer / 10000 as "serverMajor", now(),
          to_regclass('outbox.installation') is not null as installed,
          exists (
            select from pg_stat_activity
            where datname = current_database() and application_name in ('outbox api', 'outbox relay', 'outbox watchdog')
          ) as "servicesRunning"`,
    );
    const [outbox] = installed
      ? await sql<NonNullable<Survey["outbox"]>[]>`
          select sandbox, (select max(version) from outbox.migrations) as version,
            exists (select from outbox.agents where id > 0) or exists (select from outbox.operators) as "inUse"
          from outbox.installation`
      : [];
    return { ...server, now: now.toISOString(), outbox };
  });
}

/** A backup lacks later hand-offs, so a relay would send those messages again. */
export function pauseAfterRestore(takenAt: string): string {
  return `insert into outbox.pauses (actor, note) values ('restore', 'Restored from the backup of ${takenAt}') on conflict do nothing;\n`;
}

export const aroundRestore = {
  before: "begin;\nset client_min_messages = warning;\ndrop schema if exists outbox_routines, outbox cascade;\n",
  // The routines are installed afresh, since a dump holds no grants and may come from another release.
  after: "update outbox.installation set checksum = null;\ncommit;\n",
};

/** Agents whose SQL login belongs to another server or database. */
export function agentsWithoutLogin(url: Secret): Promise<string[]> {
  return briefly(url, async (sql) => {
    const agents = await sql<{ name: string; role: string }[]>`
      select name, sql_role as role from outbox.agents where sql_role is not null and revoked_at is null order by name`;
    const stranded: string[] = [];
    for (const { name, role } of agents) {
      if (role !== (await roleName(sql, "agent", name)) || !(await roleExists(sql, role))) stranded.push(name);
    }
    return stranded;
  });
}
