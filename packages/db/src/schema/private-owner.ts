import { createHmac } from "node:crypto";
import { Secret } from "@outbox/core";
import { connect } from "../connect.ts";
import { scramVerifier } from "./logins.ts";
import { quoted, roleExists } from "./roles.ts";

/** Gives a private cluster a database and an owner, both called `name`. The owner is no superuser, as on a server. */
export async function ensureOwner(superuserUrl: Secret, name: string): Promise<Secret> {
  const url = new URL(superuserUrl.reveal());
  const password = new Secret(createHmac("sha256", url.password).update(name).digest("hex"));
  const sql = connect(superuserUrl, { name: "set-up", deadlineMs: 60_000 });
  try {
    // Held until the connection closes: CREATE DATABASE cannot run in a transaction.
    await sql`select pg_advisory_lock(hashtext(${name}))`;
    if (!(await roleExists(sql, name))) {
      await sql.unsafe(`create role ${quoted(name)} login createrole password '${scramVerifier(password)}'`);
    }
    const { count } = await sql`select from pg_database where datname = ${name}`;
    if (count === 0) await sql.unsafe(`create database ${quoted(name)} owner ${quoted(name)}`);
  } finally {
    await sql.end({ timeout: 0 });
  }
  return new Secret(Object.assign(url, { username: name, password: password.reveal(), pathname: name }).href);
}

export async function hasRunningServices(superuserUrl: Secret): Promise<boolean> {
  const sql = connect(superuserUrl, { name: "set-up" });
  try {
    const { count } = await sql`
      select from pg_stat_activity
      where backend_type = 'client backend' and application_name in ('outbox api', 'outbox relay', 'outbox watchdog')`;
    return count > 0;
  } finally {
    await sql.end({ timeout: 0 });
  }
}
