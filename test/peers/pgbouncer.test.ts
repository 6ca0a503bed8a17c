import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "@outbox/cluster";
import { expect, test } from "vitest";
import { finished, freePort, launch, scratchFolder } from "../support/processes.ts";
import { countsReach, draftMany } from "../support/relays.ts";
import { prepareStack } from "../support/stack.ts";

/** Puts a PgBouncer in transaction mode between each of the stack's services and Postgres. */
async function behindPgBouncer(stack, setting = "") {
  const program = findProgram("pgbouncer");
  if (!program) throw new Error("pgbouncer is missing. Run: node infra/setup.mjs pgbouncer");
  const [folder, port] = [scratchFolder(), await freePort()];
  const server = new URL(stack.url.reveal());
  const users = Object.values(stack.settings).map((settings) => {
    const url = new URL(settings.DATABASE_URL);
    url.port = String(port);
    settings.DATABASE_URL = url.href;
    return `"${decodeURIComponent(url.username)}" "${url.password}"\n`;
  });
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, "users"), users.join(""), { mode: 0o644 });
  writeFileSync(
    join(folder, "pgbouncer.ini"),
    `[databases]
* = host=${server.hostname} port=${server.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = ${join(folder, "users")}
pool_mode = transaction
; Few connections, taken in turn, so that no client keeps one by luck.
default_pool_size = 2
server_round_robin = 1
${setting}
`,
  );
  // It refuses to run as root.
  const user = process.geteuid() === 0 ? ["--user", "nobody"] : [];
  const pgbouncer = launch(program, [...user, join(folder, "pgbouncer.ini")]);
  await pgbouncer.printed(/process up/);
}

test("with Redis, every service works behind it", async () => {
  const stack = await prepareStack({ backend: "redis" });
  await behindPgBouncer(stack);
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
    await behindPgBouncer(stack, setting);
    await stack.account();
    const { id } = await stack.draft();
    const { code, stdout, stderr } = await finished(stack.launch("relay"));
    expect(code).toBe(2);
    expect(stdout + stderr).toMatch(/pooler.*Set REDIS_URL/);
    expect(await stack.state(id)).toBe("queued");
  },
);
