import { type Check, describeError } from "@outbox/core";
import { databaseCheck, runChecks, schemaCheck } from "@outbox/core/health";
import { isUnavailable, readFacts, requireSchema, type Sql } from "@outbox/db";
import pRetry from "p-retry";

/** Nobody can beat while the database is away, so for this long afterwards a stale heartbeat is only a symptom. */
const convalescenceMs = 15_000;

export interface Inspection {
  checks: Check[];
  reachable: boolean;
  /** False if some checks could not be made. */
  complete: boolean;
}

/** Reads the facts, or finds that it cannot. It never throws. */
export class Inspector {
  readonly #sql: Sql;
  readonly #sandbox: boolean;
  #lastFailure = Number.NEGATIVE_INFINITY;

  constructor(sql: Sql, sandbox: boolean) {
    this.#sql = sql;
    this.#sandbox = sandbox;
  }

  async inspect(): Promise<Inspection> {
    try {
      const facts = await pRetry(
        async () => {
          await requireSchema(this.#sql, this.#sandbox);
          return readFacts(this.#sql);
        },
        // One dropped connection is not an outage.
        { retries: 1, minTimeout: 500 },
      );
      const convalescing = performance.now() - this.#lastFailure < convalescenceMs;
      const checks = runChecks(facts).map((check) =>
        convalescing && check.status === "unknown" && !isBroken(check) ? { ...check, quiet: true } : check,
      );
      return { checks, reachable: true, complete: !checks.some(isBroken) };
    } catch (error) {
      this.#lastFailure = performance.now();
      const check = isUnavailable(error) ? databaseCheck : schemaCheck;
      return { checks: [check(describeError(error))], reachable: false, complete: false };
    }
  }
}

function isBroken({ id }: Check): boolean {
  return id.startsWith("broken:");
}
