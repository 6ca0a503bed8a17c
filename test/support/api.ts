import { startApi } from "@outbox/api";
import { Outbox } from "@outbox/client";
import { onTestFinished } from "vitest";
import { outboxDatabase, silentLog } from "./database.ts";

/** The API in this process, with its own login, on a database that has a mail and a text account but no relay. */
export async function runningApi({ sandbox = false, guarded = false } = {}) {
  const outbox = await outboxDatabase({ sandbox, guarded });
  const accountId = await outbox.account();
  await outbox.account({ channel: "sms", sender: "+12025550100" });
  const options = { databaseUrl: await outbox.login("api"), sandbox, log: silentLog };
  const api = await startApi({ host: "127.0.0.1", port: 0 }, options);
  onTestFinished(() => api.stop());

  const request = async (caller, method, path, body = undefined, headers = {}) => {
    const response = await fetch(api.url + path, {
      method,
      headers: { ...(caller && { authorization: `Bearer ${caller.token}` }), ...headers },
      body: body === undefined || typeof body === "string" || body instanceof Buffer ? body : JSON.stringify(body),
    });
    const isJson = response.headers.get("content-type")?.includes("json");
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    };
  };
  return {
    ...outbox,
    accountId,
    apiUrl: api.url,
    request,
    post: (draft, caller = outbox.agent, headers = {}) => request(caller, "POST", "/v1/messages", draft, headers),
    client: (caller = outbox.agent, options = {}) => new Outbox({ url: api.url, token: caller.token, ...options }),
  };
}
