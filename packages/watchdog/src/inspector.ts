import { type Check, describeError } from "@outbox/core";
import { apiCheck, databaseCheck, type Facts, quote, runChecks, schemaCheck } from "@outbox/core/health";
import { isUnavailable, readFacts, requireSchema, type Sql } from "@outbox/db";
import pRetry from "p-retry";
import type { WatchdogState } from "./state.ts";

/** Nobody can beat while the database is away, so for this long afterwards a stale heartbeat is only a symptom. */
const convalescenceMs = 15_000;
/** A restart of the API is over sooner. */
const patienceWithApiMs = 10_000;

/** Without facts, the one check says why there are none. */
export interface Inspection {
  checks: Check[];
  facts?: Facts;
}

/** Reads the facts, or finds that it cannot. It never throws. */
export async function inspect(sql: Sql, sandbox: boolean, apiProblem: string | undefined): Promise<Inspection> {
  try {
    const facts = await pRetry(
      async () => {
        await requireSchema(sql, sandbox);
        return readFacts(sql);
      },
      // One dropped connection is not an outage.
      { retries: 1, minTimeout: 500 },
    );
    const checks = runChecks(facts);
    if (apiProblem && !checks.some(isApiOutage)) {
      checks.push({ ...apiCheck(`At WATCHDOG_API_URL: ${quote(apiProblem)}`), holdMs: patienceWithApiMs });
    }
    return { checks, facts };
  } catch (error) {
    return { checks: [(isUnavailable(error) ? databaseCheck : schemaCheck)(describeError(error))] };
  }
}

/** Notes any outage among the checks, and quietens those that a present or recent one explains. */
export function muteSymptoms({ outages }: WatchdogState, checks: Check[], now: number): Check[] {
  if (checks.some(({ id }) => id === "database")) outages.database = now;
  if (checks.some(isApiOutage)) outages.api = now;
  const sinceDatabase = now - (outages.database ?? 0);
  const sinceEither = Math.min(sinceDatabase, now - (outages.api ?? 0));
  return checks.map((check) => {
    const isHeartbeat = check.status === "unknown" && check.source !== undefined;
    const isSymptom = (isHeartbeat && sinceDatabase < convalescenceMs) || sinceEither < (check.recoveryMs ?? 0);
    return isSymptom ? { ...check, quiet: true } : check;
  });
}

function isApiOutage({ id, status }: Check): boolean {
  return id === "api" && status !== "ok";
}
