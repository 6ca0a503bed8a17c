import { randomBytes } from "node:crypto";
import { Secret } from "@outbox/core";
import { signInLinkMinutes } from "@outbox/core/console";
import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";
import { type Caller, hashToken } from "../queries/callers.ts";

function newSecret(): Secret {
  return new Secret(randomBytes(24).toString("hex"));
}

/** Whose each token is, in one query. */
export async function findCallers(sql: ISql, tokens: string[]): Promise<(Caller | undefined)[]> {
  const hashes = new Map([...new Set(tokens)].map((token) => [token, hashToken(token).toString("hex")]));
  const rows = await sql<(Caller & { hash: string })[]>`
    select role, id, name, encode(token_hash, 'hex') as hash from outbox_routines.callers
    where token_hash = any (array(select decode(unnest(${[...hashes.values()]}::text[]), 'hex')))`;
  const callers = new Map(rows.map(({ hash, ...caller }) => [hash, caller]));
  return tokens.map((token) => callers.get(hashes.get(token) as string));
}

/** Needs the owner's login. Gives nothing if there is no such operator, or they are revoked. */
export async function createSignInCode(sql: ISql, operator: string): Promise<Secret | undefined> {
  const code = newSecret();
  const { count } = await sql`
    insert into outbox.operator_passes
    select ${hashToken(code.reveal())}, 'link', id, token_hash, now() + ${interval(signInLinkMinutes * 60_000)}::interval
    from outbox.operators where name = ${operator} and revoked_at is null`;
  return count > 0 ? code : undefined;
}

/** `proof` is an operator's token, or a link's code. */
export async function openSession(
  sql: ISql,
  proof: string,
  lifetimeMs: number,
): Promise<{ operator: string; secret: Secret } | undefined> {
  const secret = newSecret();
  const { operator } = only(
    await sql<{ operator: string | null }[]>`
      select outbox_routines.open_session(${hashToken(proof)}, ${hashToken(secret.reveal())}, ${interval(lifetimeMs)}) as operator`,
  );
  return operator === null ? undefined : { operator, secret };
}

export async function findSession(sql: ISql, secret: string): Promise<Caller | undefined> {
  const [caller] = await sql<Caller[]>`
    select 'operator' as role, id, name from outbox_routines.signed_in where secret_hash = ${hashToken(secret)}`;
  return caller;
}

export async function closeSession(sql: ISql, secret: string): Promise<void> {
  await sql`select outbox_routines.close_session(${hashToken(secret)})`;
}
