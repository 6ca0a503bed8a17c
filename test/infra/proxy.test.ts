import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Secret } from "@outbox/core";
import { pingKeyOf } from "@outbox/db";
import { expect, test } from "vitest";
import { freePort, launch, scratchFolder } from "../support/processes.ts";
import { prepareStack } from "../support/stack.ts";
import { readInfra, replaced, tool } from "./tools.ts";

/** Keeps Caddy to loopback and to its own folder: it signs its certificate itself, and the system does not trust it. */
const offline = `
  admin off
  local_certs
  skip_install_trust
  ocsp_stapling off
  auto_https disable_redirects
  default_bind 127.0.0.1`;

/** The shipped Caddyfile in front of a real API. */
async function proxiedStack() {
  const stack = await prepareStack();
  const [port, home] = [await freePort(), scratchFolder()];
  const origin = `https://localhost:${port}`;
  stack.settings.api.OUTBOX_PUBLIC_URL = origin;
  const api = await stack.start("api");
  const config = replaced(readInfra("Caddyfile"), {
    "\n{\n": `\n{${offline}\n`,
    "\noutbox.example.com {": `\nlocalhost:${port} {`,
    "127.0.0.1:7480": new URL(stack.apiUrl).host,
  });
  writeFileSync(join(home, "Caddyfile"), config);
  const caddy = launch(tool("caddy"), ["run"], { cwd: home, env: { HOME: home, XDG_DATA_HOME: home } });
  await caddy.printed(/certificate obtained successfully/);
  const ca = readFileSync(join(home, "caddy/pki/authorities/local/root.crt"));

  const call = async (method, path, headers = {}, body = undefined, localAddress = undefined) => {
    const json = body && { "content-type": "application/json" };
    const options = { method, ca, family: 4, localAddress, headers: { ...json, ...headers } };
    const [response] = await once(request(origin + path, options).end(body && JSON.stringify(body)), "response");
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  };
  await expect.poll(async () => (await call("GET", "/healthz")).status).toBe(200);
  return { ...stack, api, caddy, origin, call };
}

const bearer = ({ token }) => ({ authorization: `Bearer ${token}` });

test("a draft, a wait and the console's sign-in work over HTTPS", async () => {
  const { call, agent, origin, cli, account, start } = await proxiedStack();
  await account();
  const attachments = [{ filename: "scan.bin", content: Buffer.alloc(5e6).toString("base64") }];
  const draft = { to: "ana@example.com", subject: "Refund", text: "It is on its way.", attachments };
  const drafted = await call("POST", "/v1/messages", bearer(agent), draft);
  expect(drafted).toMatchObject({ status: 201, headers: { "strict-transport-security": expect.any(String) } });

  // No relay runs yet, so only an answer that was held can say `sent`.
  const waiting = call("GET", `/v1/messages/${JSON.parse(drafted.text).id}?wait=1m`, bearer(agent));
  await start("relay");
  expect(JSON.parse((await waiting).text).state).toBe("sent");

  const login = await cli("owner", ["operator", "login", "ana", "--json"], { env: { OUTBOX_PUBLIC_URL: origin } });
  const link = new URL(login.json.url);
  expect(link.origin).toBe(origin);
  expect((await call("GET", link.pathname)).text).toContain("assets/console.js");
  expect((await call("GET", "/assets/console.js")).status).toBe(200);
  const [setCookie] = (await call("POST", "/v1/session", { origin }, { token: link.hash.slice(1) })).headers[
    "set-cookie"
  ];
  expect(setCookie).toMatch(/; Secure/);
  const [cookie] = setCookie.split(";");
  expect((await call("POST", "/v1/pause", { cookie, origin })).status).toBe(200);
  expect((await call("POST", "/v1/resume", { cookie, origin: "https://example.com" })).status).toBe(403);
});

test("callers behind the proxy are counted apart, and its log keeps no key or token", async () => {
  const { call, agent, api, caddy } = await proxiedStack();
  const badToken = async (from, headers) =>
    (await call("GET", "/v1/messages", { ...bearer({ token: "mistyped" }), ...headers }, undefined, from)).status;
  for (let count = 0; count < 30; count += 1) await badToken("127.0.0.2");
  expect(await badToken("127.0.0.2", { "x-forwarded-for": "203.0.113.7" })).toBe(429);
  expect(await badToken("127.0.0.3")).toBe(401);

  await api.stop();
  const key = pingKeyOf(new Secret(agent.token));
  expect((await call("GET", `/ping/${key}/nightly`, bearer(agent))).status).toBe(502);
  await caddy.printed(/"status":502/);
  for (const secret of [key, agent.token]) expect(caddy.stderr).not.toContain(secret);
});
