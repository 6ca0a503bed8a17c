import type { Secret } from "@outbox/core";
import type * as Db from "@outbox/db";
import type { Context } from "../context.ts";

/** Loads the database code only when one of these commands runs. */
export async function withDatabase<Result>(
  context: Context,
  work: (db: typeof Db, sql: Db.Sql, url: Secret) => Promise<Result>,
): Promise<Result> {
  const [{ asOwner }, db] = await Promise.all([import("../database.ts"), import("@outbox/db")]);
  return asOwner(context, (sql, url) => work(db, sql, url));
}
