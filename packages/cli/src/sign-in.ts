import { describeError, type Log, readPublicUrl, type Secret } from "@outbox/core";
import { signInLink } from "@outbox/core/console";
import { addCaller, connect, listCallers, type Sql } from "@outbox/db";
import { createSignInCode } from "@outbox/db/sessions";
import type { Context } from "./context.ts";

/** The operator who stands for whoever holds the database's own login. */
export function defaultOperator(sandbox: boolean): string {
  return sandbox ? "sandbox" : "owner";
}

/** Gives nothing if the operator is unknown or revoked. The default one is added when first needed. */
export async function createSignInLink(
  sql: Sql,
  url: string,
  sandbox: boolean,
  named?: string,
): Promise<string | undefined> {
  const operator = named ?? defaultOperator(sandbox);
  if (!named && !(await listCallers(sql, "operator")).some(({ name }) => name === operator)) {
    await addCaller(sql, "operator", operator);
  }
  const code = await createSignInCode(sql, operator);
  return code && signInLink(url, code.reveal());
}

/** For `up`. The services are running by now, and the lack of a link is no reason to stop them. */
export async function welcomeLink(
  { env, sandbox }: Context,
  ownerUrl: Secret,
  url: string,
  log: Log,
): Promise<string | undefined> {
  const sql = connect(ownerUrl, { name: "up" });
  try {
    return await createSignInLink(sql, readPublicUrl(env) ?? url, sandbox);
  } catch (error) {
    log.warn({ error: describeError(error) }, "no sign-in link could be made");
    return undefined;
  } finally {
    await sql.end({ timeout: 0 });
  }
}
