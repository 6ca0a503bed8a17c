import type { PendingQuery, Row } from "postgres";
import { only, rethrowRefusal } from "../connect.ts";
import type { Caller } from "../queries/callers.ts";

/** The one value of a query that calls one routine. */
export async function resultOf<Value>(query: PendingQuery<Row[]>): Promise<Value> {
  return Object.values(only(await query.catch(rethrowRefusal)))[0] as Value;
}

/** Whose rows the caller sees. Null is everyone's. */
export function scopeOf({ role, id }: Caller): number | null {
  return role === "agent" ? id : null;
}
