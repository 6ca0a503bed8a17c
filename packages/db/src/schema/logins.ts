import { createHash, createHmac, pbkdf2Sync, randomBytes } from "node:crypto";
import { Secret } from "@outbox/core";
import type { ISql } from "postgres";
import { quoted, roleExists, roleName, type Service } from "./roles.ts";

/** Makes a login that has one service's role and nothing else, or gives it a new password. Returns its URL. */
export async function setLogin(
  sql: ISql,
  ownerUrl: Secret,
  service: Service | "agent",
  label: string,
  password: Secret = new Secret(randomBytes(24).toString("base64url")),
): Promise<Secret> {
  const name = await roleName(sql, service, label);
  if (!(await roleExists(sql, name))) {
    await sql.unsafe(`create role ${quoted(name)} login in role ${quoted(await roleName(sql, service))}`);
  }
  await sql.unsafe(`alter role ${quoted(name)} password '${scramVerifier(password)}'`);
  // The routines take a lock and then look again, which a database's stricter default would defeat.
  if (service !== "agent") {
    await sql.unsafe(`alter role ${quoted(name)} set default_transaction_isolation = 'read committed'`);
  }

  const [current] = await sql<{ database: string }[]>`select current_database() as database`;
  const url = new URL(ownerUrl.reveal());
  url.username = encodeURIComponent(name);
  url.password = password.reveal();
  // Without a path the database would default to the user's name, which has just changed.
  if (url.pathname.length <= 1) url.pathname = encodeURIComponent(current?.database ?? "");
  for (const ownersCredential of ["user", "password"]) url.searchParams.delete(ownersCredential);
  return new Secret(url.href);
}

/** Lets an agent draft through SQL, or gives its login a new password. Returns the URL. */
export async function setAgentLogin(sql: ISql, ownerUrl: Secret, agent: string): Promise<Secret> {
  const url = await setLogin(sql, ownerUrl, "agent", agent);
  const name = await roleName(sql, "agent", agent);
  // The limit keeps a looping agent from taking the services' connections.
  await sql.unsafe(`alter role ${quoted(name)} login connection limit 20`);
  await sql`update outbox.agents set sql_role = ${name} where name = ${agent}`;
  return url;
}

export async function lockAgentLogin(sql: ISql, agent: string): Promise<void> {
  const name = await roleName(sql, "agent", agent);
  if (await roleExists(sql, name)) await sql.unsafe(`alter role ${quoted(name)} nologin`);
}

/** Returns whether there was such a login. */
export async function dropLogin(sql: ISql, service: Service, label: string): Promise<boolean> {
  const name = await roleName(sql, service, label);
  if (!(await roleExists(sql, name))) return false;
  await sql.unsafe(`drop role ${quoted(name)}`);
  return true;
}

/** The stored form of a password (RFC 5802), made here so that the password itself cannot reach the server's log. */
export function scramVerifier(password: Secret): string {
  const iterations = 4096;
  const salt = randomBytes(16);
  const salted = pbkdf2Sync(password.reveal(), salt, iterations, 32, "sha256");
  const key = (purpose: string): Buffer => createHmac("sha256", salted).update(purpose).digest();
  const storedKey = createHash("sha256").update(key("Client Key")).digest("base64");
  return `SCRAM-SHA-256$${iterations}:${salt.toString("base64")}$${storedKey}:${key("Server Key").toString("base64")}`;
}
