import { Secret } from "@outbox/core";
import { pingKeyOf } from "@outbox/db";
import { runningApi } from "./api.ts";

/** An API in this process, with ways to add, ping and age monitors. */
export async function apiWithMonitors(options = {}) {
  const api = await runningApi(options);
  const { request, agent, operator, sql } = api;
  const keyOf = (caller) => pingKeyOf(new Secret(caller.token));
  return {
    ...api,
    keyOf,
    add: (body, caller = agent) => request(caller, "POST", "/v1/monitors", body),
    show: async (slug) => (await request(operator, "GET", `/v1/monitors/${slug}`)).body,
    ping: (path, { by = agent, method = "GET", body = undefined, headers = {} } = {}) =>
      request(undefined, method, `/ping/${keyOf(by)}/${path}`, body, headers),
    /** Stands in for the passing of time. */
    async age(span) {
      await sql`update outbox.monitors set due_at = due_at - ${span}::interval, finished_at = finished_at - ${span}::interval`;
      await sql`update outbox.open_runs set started_at = started_at - ${span}::interval`;
    },
  };
}
