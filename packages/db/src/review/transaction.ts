import type { ISql } from "postgres";
import type { Sql } from "../connect.ts";

class Rehearsed<Result> {
  readonly result: Result;

  constructor(result: Result) {
    this.result = result;
  }
}

/** One transaction. A dry run takes every step and meets every guard, and is then rolled back. */
export async function inTransaction<Result>(
  sql: Sql,
  dryRun: boolean | undefined,
  work: (tx: ISql) => Promise<Result>,
): Promise<Result> {
  try {
    return (await sql.begin(async (tx) => {
      const result = await work(tx);
      if (dryRun) throw new Rehearsed(result);
      return result;
    })) as Result;
  } catch (error) {
    if (error instanceof Rehearsed) return error.result;
    throw error;
  }
}
