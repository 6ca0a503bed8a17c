import { signInLink } from "@outbox/core/console";
import { addCaller, listCallers, type Sql } from "@outbox/db";
import { createSignInCode } from "@outbox/db/sessions";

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
