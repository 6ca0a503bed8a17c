import { createHash, createHmac, randomBytes } from "node:crypto";
import { Refusal, Secret, sandboxTokenPrefix } from "@outbox/core";
import type { ISql } from "postgres";
import { only } from "../connect.ts";

export type CallerRole = "agent" | "operator";

export interface Caller {
  role: CallerRole;
  id: number;
  name: string;
}

export interface CallerRecord {
  name: string;
  createdAt: Date;
  revokedAt: Date | null;
}

const tables = { agent: "outbox.agents", operator: "outbox.operators" } as const;

/** Tokens are 192 random bits, so a fast hash is as good as a slow one. */
export function hashToken(token: string): Buffer {
  return createHash("sha256").update(token).digest();
}

/** Ping URLs end up in crontabs and proxy logs, so they carry a key from which the token cannot be worked out. */
export function pingKeyOf(token: Secret): string {
  return createHmac("sha256", token.reveal()).update("ping").digest("hex").slice(0, 32);
}

function credentials(role: CallerRole, token: Secret): Record<string, Buffer> {
  const stored = { token_hash: hashToken(token.reveal()) };
  return role === "agent" ? { ...stored, ping_key_hash: hashToken(pingKeyOf(token)) } : stored;
}

async function newToken(sql: ISql, role: CallerRole): Promise<Secret> {
  const { sandbox } = only(await sql<{ sandbox: boolean }[]>`select sandbox from outbox.installation`);
  return new Secret(`${sandbox ? sandboxTokenPrefix : "outbox_"}${role}_${randomBytes(24).toString("hex")}`);
}

export function actorName(caller: Caller): string {
  return `${caller.role}:${caller.name}`;
}

export async function findCaller(sql: ISql, token: string): Promise<Caller | undefined> {
  const [caller] = await sql<Caller[]>`
    select role, id, name from outbox_routines.callers where token_hash = ${hashToken(token)}`;
  return caller;
}

export async function addCaller(sql: ISql, role: CallerRole, name: string): Promise<Secret> {
  if (!/^[a-z0-9][a-z0-9_-]{0,39}$/i.test(name)) {
    throw new Refusal("invalid", "A name is 1 to 40 letters, digits, hyphens and underscores.", {
      field: "name",
      fix: "Use a name such as support-bot.",
    });
  }
  const token = await newToken(sql, role);
  const { count } = await sql`
    insert into ${sql(tables[role])} ${sql({ name, ...credentials(role, token) })} on conflict (name) do nothing`;
  if (count === 0) {
    throw new Refusal("name_taken", `There is already an ${role} called ${name}.`, {
      fix: `For a new token, run: outbox ${role} rotate ${name}`,
    });
  }
  return token;
}

/** Ends the old token. A revoked caller is reinstated. */
export async function rotateToken(sql: ISql, role: CallerRole, name: string): Promise<Secret> {
  const token = await newToken(sql, role);
  const { count } = await sql`
    update ${sql(tables[role])} set ${sql(credentials(role, token))}, revoked_at = null where name = ${name} and id > 0`;
  if (count === 0) throw unknownCaller(role, name);
  return token;
}

export async function revokeCaller(sql: ISql, role: CallerRole, name: string): Promise<void> {
  const { count } = await sql`
    update ${sql(tables[role])} set revoked_at = coalesce(revoked_at, now()) where name = ${name} and id > 0`;
  if (count === 0) throw unknownCaller(role, name);
  if (role === "agent") await sql`select outbox_routines.rescreen_agent(${name})`;
}

export function listCallers(sql: ISql, role: CallerRole): Promise<CallerRecord[]> {
  return sql<CallerRecord[]>`
    select name, created_at as "createdAt", revoked_at as "revokedAt" from ${sql(tables[role])} where id > 0 order by name`;
}

export function unknownCaller(role: CallerRole, name: string): Refusal {
  return new Refusal("not_found", `There is no ${role} called ${name}.`, { fix: `See the names: outbox ${role} list` });
}
