import { readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Outbox } from "@outbox/client";
import { destroyCluster, startCluster } from "@outbox/cluster";
import { Secret } from "@outbox/core";
import { startDiscord, startSmtp } from "@outbox/sandbox";
import { expect, onTestFinished, test } from "vitest";
import { findPostgres } from "../../packages/cluster/src/programs/index.ts";
import { open } from "../support/database.ts";
import { finished, freePort, scratchFolder } from "../support/processes.ts";
import { postText, smtpLogin, standIn } from "../support/stack.ts";
import { composeProject, container } from "./compose-project.ts";
import { readInfra, replaced, succeeds } from "./tools.ts";

const services = ["api", "relay", "watchdog"];

test("Compose accepts the file, and each service holds only its own secrets", async () => {
  const project = await composeProject();
  const config = await project.config();
  expect(config.warnings).toBe("");

  const files = project.readSecrets();
  const passwords = Object.keys(files).filter((name) => name.endsWith("-password"));
  const held = (service) => {
    const mounted = service.secrets.map(({ source }) => files[basename(config.secrets[source].file)]).join();
    const inText = passwords.filter((name) => mounted.includes(files[name])).map((name) => name.split("-")[0]);
    return [...inText, ...["SMTP", "DISCORD"].filter((name) => mounted.includes(name))].sort().join(" ");
  };
  expect(Object.fromEntries(Object.entries(config.services).map(([name, service]) => [name, held(service)]))).toEqual({
    postgres: "owner superuser",
    redis: "redis",
    admin: "api owner relay watchdog",
    api: "api",
    relay: "SMTP redis relay",
    watchdog: "DISCORD watchdog",
  });
  for (const name of passwords) expect(files[name]).toMatch(/^[0-9a-f]{48}$/);
  expect(statSync(project.secrets).mode & 0o777).toBe(0o700);

  const { admin, ...lasting } = config.services;
  for (const service of Object.values(lasting)) {
    expect(service).toMatchObject({ restart: "unless-stopped", healthcheck: { test: expect.any(Array) } });
  }
  expect(Object.values(config.services).flatMap(({ ports = [] }) => ports)).toMatchObject([
    { host_ip: "127.0.0.1", published: "7480", target: 7480 },
  ]);
  expect(readInfra("Dockerfile")).toMatch(/^USER 1000:1000$/m);
  for (const name of services) {
    expect(config.services[name]).toMatchObject({ read_only: true, cap_drop: ["ALL"] });
    // So the run below covers systemd's commands too.
    const command = config.services[name].command.join(" ");
    expect(readInfra(`systemd/outbox-${name}.service`)).toContain(`\nExecStart=${command}\n`);
  }

  writeFileSync(join(project.secrets, "relay.env"), "SMTP_URL=edited");
  await project.makeSecrets();
  expect(project.readSecrets()).toEqual({ ...files, "relay.env": "SMTP_URL=edited" });
});

test("the file's own commands, roles and secrets get from nothing to a sent mail and an alarm", async () => {
  const project = await composeProject();
  const [smtp, discord] = await Promise.all([startSmtp({ login: smtpLogin }), startDiscord()].map(standIn));
  const fillIn = (name, values) => {
    const path = join(project.secrets, name);
    const lines = Object.entries(values).map(([variable, value]) => [`\n${variable}=\n`, `\n${variable}=${value}\n`]);
    writeFileSync(path, replaced(readFileSync(path, "utf8"), Object.fromEntries(lines)));
  };
  fillIn("relay.env", {
    SMTP_URL: `smtp://${new URL(smtp.url).host}`,
    SMTP_USER: smtpLogin.user,
    SMTP_PASSWORD: smtpLogin.password,
    SMTP_FROM: "Support <support@example.com>",
  });
  fillIn("watchdog.env", { DISCORD_WEBHOOK_URL: discord.url });
  writeFileSync(join(project.folder, ".env"), "RELAYS=2\nOUTBOX_PUBLIC_URL=https://outbox.example.com\n");
  const config = await project.config();

  // A server of its own, since the file fixes the names of the database and its roles.
  const dir = scratchFolder();
  const cluster = await startCluster({ dir, durable: false });
  onTestFinished(() => destroyCluster(dir));
  const ports = { "postgres:5432": cluster.port, "redis:6379": await freePort() };
  const apiPort = String(await freePort());
  // Short periods, so that a silence shows soon.
  const extra = { OUTBOX_PORT: apiPort, RELAY_LEASE: "3s", WATCHDOG_INTERVAL: "250ms" };
  const [postgres, redis, admin, api, relay, watchdog] = ["postgres", "redis", "admin", ...services].map((name) =>
    container(config, name, ports, extra),
  );

  // As the image's entry point does on an empty volume.
  const input = postgres.local(config.configs["create-owner"].content);
  await succeeds(
    join(realpathSync(findPostgres().postgres), "../psql"),
    ["-v", "ON_ERROR_STOP=1", cluster.superuserUrl],
    { input },
  );
  const redisPort = String(ports["redis:6379"]);
  const redisServer = redis.start("--port", redisPort, "--bind", "127.0.0.1");
  await redisServer.printed(/Ready to accept connections/);
  const redisCheck = replaced(config.services.redis.healthcheck.test[1], { "redis-cli": `redis-cli -p ${redisPort}` });
  expect(await redis.exec(["sh", "-c", redisCheck]).closed).toBe(0);

  const setUp = await finished(admin.start());
  expect(setUp.code, setUp.stderr).toBe(0);
  expect(setUp.stdout).not.toMatch(/[0-9a-f]{48}/);
  const health = () => Promise.all([api, relay, watchdog].map((service) => service.health()));
  expect(await health()).toEqual([1, 1, 1]);

  const relays = Array.from({ length: config.services.relay.deploy.replicas }, () => relay.start());
  await Promise.all([api.start().printed(/api ready/), ...relays.map((one) => one.printed(/"queue":"redis"/))]);
  const watching = watchdog.start();
  await expect.poll(health).toEqual([0, 0, 0]);

  // It runs again at each `up`, and must lock out nobody: the health checks log in afresh.
  expect(await admin.start().closed).toBe(0);
  await expect.poll(health).toEqual([0, 0, 0]);

  const { token } = (await finished(admin.exec(["outbox", "agent", "add", "bot", "--json"]))).json;
  const client = new Outbox({ url: `http://127.0.0.1:${apiPort}`, token });
  const send = async (to) => {
    const { id } = await client.send({ to, subject: "Refund", text: "It is on its way." });
    return (await client.request({ method: "GET", path: `/v1/messages/${id}`, query: { wait: "1m" } })).state;
  };
  expect(await send("ana@example.com")).toBe("sent");
  expect(smtp.received.all).toHaveLength(1);

  const sessions = await open(new Secret(cluster.superuserUrl))`
    select distinct application_name, usename from pg_stat_activity
    where datname = 'outbox' and application_name <> 'outbox healthcheck' order by 1`;
  expect(sessions.map(Object.values)).toEqual(
    services.map((name) => [`outbox ${name}`, `outbox_${name}.compose.outbox`]),
  );

  // The relays still run, but do no work. That is what their check has to see.
  expect(relays).toHaveLength(2);
  await redisServer.stop("SIGKILL");
  await expect.poll(health).toEqual([0, 1, 0]);
  await discord.received.waitFor((post) => /relays?'s? heartbeats? (is|are) stale/.test(postText(post)));
  watching.signal("SIGSTOP");
  await expect.poll(watchdog.health).toBe(1);
  await cluster.stop("immediate");
  expect(await health()).toEqual([1, 1, 1]);
});
