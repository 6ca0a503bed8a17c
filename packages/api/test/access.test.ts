import { request as httpRequest } from "node:http";
import * as db from "@outbox/db";
import { createSignInCode } from "@outbox/db/sessions";
import { describe, expect, onTestFinished, test } from "vitest";
import { outboxDatabase, silentLog } from "../../../test/support/database.ts";
import { startApi } from "../src/index.ts";

async function apiWith(options = {}) {
  const outbox = await outboxDatabase();
  await outbox.account();
  const service = { databaseUrl: await outbox.login("api"), sandbox: false, log: silentLog };
  const api = await startApi({ host: "127.0.0.1", port: 0, ...options }, service);
  onTestFinished(() => api.stop());
  // Not fetch, which will not send another Host.
  const call = (method, path, headers = {}, body = undefined) =>
    new Promise((resolve, reject) => {
      const json = body && { "content-type": "application/json" };
      httpRequest(api.url + path, { method, headers: { ...json, ...headers } }, (response) =>
        response.resume().on("end", () => resolve({ status: response.statusCode, headers: response.headers })),
      )
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  const signIn = async (token, headers = { origin: api.url }) => {
    const answer = await call("POST", "/v1/session", headers, { token });
    const [setCookie] = answer.headers["set-cookie"] ?? [];
    return { ...answer, setCookie, cookie: setCookie?.split(";")[0] };
  };
  const asks = async (headers) => (await call("GET", "/v1/messages", headers)).status;
  return { ...outbox, origin: api.url, call, signIn, asks };
}

const bearer = (token) => ({ authorization: `Bearer ${token}` });

describe("a browser's session", () => {
  test("opens with an operator's token, and ends with sign-out, rotation, revocation or time", async () => {
    const { signIn, asks, call, origin, operator, agent, sql } = await apiWith();
    expect((await signIn(agent.token)).status).toBe(401);
    let token = operator.token;
    const endings = [
      (cookie) => call("DELETE", "/v1/session", { cookie, origin }),
      () => sql`update outbox.operator_passes set expires_at = now()`,
      async () => (token = (await db.rotateToken(sql, "operator", "ana")).reveal()),
      () => db.revokeCaller(sql, "operator", "ana"),
    ];
    for (const end of endings) {
      const { cookie, setCookie } = await signIn(` ${token}\n`);
      expect(setCookie).toMatch(/HttpOnly; SameSite=Lax/);
      expect(setCookie).not.toContain(token);
      expect(await asks({ cookie })).toBe(200);
      await end(cookie);
      expect(await asks({ cookie })).toBe(401);
    }
  });

  test("a link works once and for a while, and is neither a token nor a cookie", async () => {
    const { signIn, asks, sql, operator } = await apiWith();
    const newCode = async () => (await createSignInCode(sql, "ana")).reveal();
    const code = await newCode();
    const [name, session] = (await signIn(operator.token)).cookie.split("=");
    expect([await asks(bearer(code)), await asks({ cookie: `${name}=${code}` })]).toEqual([401, 401]);
    expect((await signIn(session)).status).toBe(401);
    const answers = await Promise.all([signIn(code), signIn(code), signIn(code)]);
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 401, 401]);

    const stale = await newCode();
    await sql`update outbox.operator_passes set expires_at = now()`;
    expect((await signIn(stale)).status).toBe(401);
  });

  test("acts only for the console's own pages, under its own names", async () => {
    const { signIn, call, asks, origin, operator } = await apiWith({ publicUrl: "https://outbox.example.com" });
    const { cookie } = await signIn(operator.token);
    const pause = async (headers) => (await call("POST", "/v1/pause", { cookie, ...headers })).status;
    for (const from of ["https://other.example", "http://127.0.0.1:1", "null"]) {
      expect([await pause({ origin: from }), (await signIn(operator.token, { origin: from })).status]).toEqual([
        403, 403,
      ]);
    }
    expect([await pause({}), await pause({ origin })]).toEqual([403, 200]);

    const rebound = { host: "other.example", origin: "http://other.example" };
    expect([await asks({ cookie, ...rebound }), (await signIn(operator.token, rebound)).status]).toEqual([403, 403]);
    expect(await asks({ ...bearer(operator.token), host: "api:7480" })).toBe(200);

    // A proxy may pass the Host on, or not.
    for (const host of ["outbox.example.com", new URL(origin).host]) {
      expect((await signIn(operator.token, { host, origin: "https://outbox.example.com" })).setCookie).toContain(
        "Secure",
      );
    }
  });
});

describe("limits", () => {
  const few = { max: 2, windowMs: 600_000 };

  test("bad tokens and failed sign-ins are refused past a count, and a valid token never is", async () => {
    const { signIn, asks, operator } = await apiWith({ rates: { failures: few } });
    expect([await asks(bearer("a")), (await signIn("b")).status, await asks(bearer("c"))]).toEqual([401, 401, 429]);
    expect(await signIn("d")).toMatchObject({
      status: 429,
      headers: { "retry-after": expect.stringMatching(/^\d+$/) },
    });
    expect([await asks(bearer(operator.token)), (await signIn(operator.token)).status]).toEqual([200, 200]);
  });

  test("each caller has its own allowance, with drafts apart", async () => {
    const { asks, call, agent, operator } = await apiWith({ rates: { requests: few } });
    const statuses = [];
    for (const caller of [agent, agent, agent, operator]) statuses.push(await asks(bearer(caller.token)));
    expect(statuses).toEqual([200, 200, 429, 200]);
    const draft = { to: "ana@example.com", text: "Hello." };
    expect((await call("POST", "/v1/messages", bearer(agent.token), draft)).status).toBe(201);
  });
});

test("requests that share a lookup each get their own answer, and a revocation holds at once", async () => {
  const { asks, agent, operator, sql } = await apiWith();
  const burst = () =>
    Promise.all([agent.token, "unknown", operator.token, agent.token].map((token) => asks(bearer(token))));
  expect(await burst()).toEqual([200, 401, 200, 200]);
  await db.revokeCaller(sql, "agent", "bot");
  expect(await burst()).toEqual([401, 401, 200, 401]);
});
