import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "@outbox/cluster";
import { Secret } from "@outbox/core";
import { openServiceDatabase } from "@outbox/db";
import { expect, onTestFinished, test } from "vitest";
import { outboxDatabase } from "../support/database.ts";
import { finished, freePort, launch, scratchFolder } from "../support/processes.ts";
import { countsReach, draftMany } from "../support/relays.ts";
import { prepareStack } from "../support/stack.ts";

/** Starts a PgBouncer in transaction mode for these logins to one server, and gives their URLs through it. */
async function startPgBouncer(logins, { poolSize = 2, setting = "" } = {}) {
  const program = findProgram("pgbouncer");
  if (!program) throw new Error("pgbouncer is missing. Run: node infra/setup.mjs pgbouncer");
  const [folder, port] = [scratchFolder(), await freePort()];
  const urls = logins.map((login) => new URL(login));
  const users = urls.map((url) => `"${decodeURIComponent(url.username)}" "${url.password}"\n`);
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, "users"), users.join(""), { mode: 0o644 });
  writeFileSync(
    join(folder, "pgbouncer.ini"),
    `[databases]
* = host=${urls[0].hostname} port=${urls[0].port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = ${join(folder, "users")}
pool_mode = transaction
; Few connections, taken in turn, so that no client keeps one by luck.
default_pool_size = ${poolSize}
server_round_robin = 1
${setting}
`,
  );
  // It refuses to run as root.
  const user = process.geteuid() === 0 ? ["--user", "nobody"] : [];
  const pgbouncer = launch(program, [...user, join(folder, "pgbouncer.ini")]);
  await pgbouncer.printed(/process up/);
  return urls.map((url) => Object.assign(url, { port }).href);
}

async function behindPgBouncer(stack, options) {
  const services = Object.values(stack.settings);
  const urls = await startPgBouncer(
    services.map((settings) => settings.DATABASE_URL),
    options,
  );
  for (const [index, settings] of services.entries()) settings.DATABASE_URL = urls[index];
}

async function pooledConnections(poolSize) {
  const outbox = await outboxDatabase();
  const [url] = await startPgBouncer([(await outbox.login("relay")).reveal()], { poolSize });
  const { sql } = await openServiceDatabase(new Secret(url), false, { name: "relay", connections: 4 });
  onTestFinished(() => sql.end({ timeout: 0 }));
  return sql;
}

test("with more queries at once than connections, each gets its own answer", async () => {
  const sql = await pooledConnections(2);
  // Text makes the driver ask for the parameter's type first, which PgBouncer does not count as a query in flight.
  const words = Array.from({ length: 100 }, (_, index) => `word ${index}`);
  const echo = async (word) => (await sql`select ${word}::text as word, pg_sleep(0.002)`)[0].word;
  expect(await Promise.all(words.map(echo))).toEqual(words);
});

test("a query with one of the outbox's own types needs no second connection", async () => {
  const sql = await pooledConnections(1);
  expect(await sql`select ${"sent"}::outbox.state as state`).toEqual([{ state: "sent" }]);
});

test.for([1, 2])("with Redis, every service works behind a pool of %i", async (poolSize) => {
  const stack = await prepareStack({ backend: "redis" });
  await behindPgBouncer(stack, { poolSize });
  await stack.startAll({ RELAY_LEASE: "30s" });
  const send = (to) => stack.cli(stack.agent, ["send", "--json", "--wait", "--to", to, "--text", "Hello."]);
  expect(await Promise.all(["ana@example.com", "+12025550103", "defer-once@example.com"].map(send))).toMatchObject(
    [1, 1, 2].map((attempts) => ({ code: 0, json: { state: "sent", attempts } })),
  );
  await draftMany(stack, 200);
  await countsReach(stack, { sent: 203 });
  expect(stack.smtp.received.count).toBe(202);
  expect((await stack.cli(stack.operator, ["status", "--json"])).json.health).toBe("ok");

  const refused = await send("refuse@example.com");
  expect(await stack.alarm(refused.json.id)).toContain("dead letter");
  for (const service of stack.processes) expect(await service.stop()).toBe(0);
});

test.for(["", "ignore_startup_parameters = options, search_path"])(
  "without Redis, the relay says at its start what it needs (%s)",
  async (setting) => {
    const stack = await prepareStack();
    await behindPgBouncer(stack, { setting });
    await stack.account();
    const { id } = await stack.draft();
    const { code, stdout, stderr } = await finished(stack.launch("relay"));
    expect(code).toBe(2);
    expect(stdout + stderr).toMatch(/pooler.*Set REDIS_URL/);
    expect(await stack.state(id)).toBe("queued");
  },
);
