import { hostname } from "node:os";
import { describeError, readDatabaseUrl, SetupError } from "@outbox/core";
import { type Liveness, relayOn, watchdogOn } from "@outbox/core/liveness";
import { connect, readFacts, type Service, type Sql } from "@outbox/db";
import { readRelayBeats } from "@outbox/db/readings";
import { localUrl } from "./api-client.ts";
import type { Context } from "./context.ts";

const deadlineMs = 5000;

/** These two listen on no port. Each writes a beat only after finished work, so that is what is read. */
const readBeat = {
  relay: async (sql: Sql): Promise<Liveness> => relayOn(hostname(), await readRelayBeats(sql)),
  watchdog: async (sql: Sql): Promise<Liveness> => watchdogOn(hostname(), await readFacts(sql)),
};

/** Needs no more than the service's own settings. */
export async function checkLiveness(context: Context, service: Service): Promise<Liveness> {
  if (service === "api") return askApi(localUrl(context)).catch(unknown("The API does not answer"));
  const url = readDatabaseUrl(context.env);
  if (!url) throw new SetupError(`Set DATABASE_URL to the ${service}'s login. Under outbox up, use: outbox status`);
  const sql = connect(url, { name: "healthcheck", deadlineMs });
  return readBeat[service](sql)
    .catch(unknown(`The ${service}'s heartbeat cannot be read`))
    .finally(() => sql.end({ timeout: 0 }));
}

async function askApi(url: string): Promise<Liveness> {
  const { ok, status } = await fetch(`${url}/healthz`, { signal: AbortSignal.timeout(deadlineMs) });
  return ok
    ? { status: "ok", title: "The API is up" }
    : { status: "failing", title: "The API cannot use its database", found: `/healthz answered ${status}.` };
}

function unknown(title: string): (error: unknown) => Liveness {
  return (error) => ({ status: "unknown", title, found: describeError(error) });
}
