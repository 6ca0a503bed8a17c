import { destroyCluster, startCluster } from "@outbox/cluster";
import { expect, onTestFinished, test } from "vitest";
import { finished, launchOutbox, scratchFolder } from "../support/processes.ts";
import { postText, prepareStack } from "../support/stack.ts";

test("a watchdog that starts while Postgres is down alarms once, as status does, and later announces the recovery", async () => {
  const dir = scratchFolder();
  const cluster = await startCluster({ dir, durable: false });
  onTestFinished(() => destroyCluster(dir));
  const stack = await prepareStack({ superuserUrl: cluster.superuserUrl });
  await Promise.all([stack.start("relay"), stack.start("api")]);
  await cluster.stop("immediate");
  expect(await stack.cli(stack.operator, ["status", "--json"])).toMatchObject({
    code: 1,
    json: { health: "failing", checks: [{ id: "database" }] },
  });

  await stack.start("watchdog");
  await stack.alarm("Alarm: The database is unreachable");
  await startCluster({ dir, durable: false, port: cluster.port });
  await stack.alarm("Recovered: The database is unreachable");
  await stack.reaches((await stack.draft()).id, "sent");
  expect(stack.discord.received.all.map(postText).join()).not.toContain("relay");
});

test("with no webhook, alarms go to the log and health is not ok", async () => {
  const stack = await prepareStack();
  await Promise.all([stack.start("api"), stack.start("relay")]);
  const watchdog = await stack.start("watchdog", { DISCORD_WEBHOOK_URL: "" });
  expect(await stack.cli(stack.operator, ["status"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Alarms reach nobody"),
  });
  const { id } = await stack.draft({ to: "refuse@example.com" });
  await watchdog.printed(new RegExp(`${id}.*1 dead letter`));
});

test("a job is watched from its first command to its recovery, and a lost API is an alarm", async () => {
  const stack = await prepareStack();
  const { cli, agent, operator } = stack;
  const { api } = await stack.startAll();
  const added = await cli(agent, ["monitor", "add", "backup", "--cron", "0 4 * * *", "--tz", "Europe/Berlin"]);
  const [pingUrl] = /http\S+/.exec(added.stdout);
  await fetch(`${pingUrl}/2`, { method: "POST", body: "disk full\u001b[2J\n" });

  const alarm = await stack.alarm("Monitor `bot/backup` is failing");
  expect(alarm).not.toContain("disk full");
  const [show, ack] = [...alarm.matchAll(/`outbox (.+?)`/g)].map(([, command]) => command.split(" "));
  const [shown, acknowledged, status] = await Promise.all([show, ack, ["status"]].map((args) => cli(operator, args)));
  expect(shown.stdout).toMatch(/failing.*0 4 \* \* \* in Europe\/Berlin.*exit 2.*disk full\\u001b/s);
  expect(acknowledged.stdout).toMatch(/acknowledged.*operator:ana/);
  expect(status).toMatchObject({ code: 1, stdout: expect.stringMatching(/^FAILING.*NOTE.*Monitors +1 failing/s) });

  await fetch(pingUrl);
  await stack.alarm("Recovered: Monitor");
  await api.stop("SIGKILL");
  await stack.alarm("Alarm: The API is unreachable");
  expect(await cli(operator, ["status"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^UNKNOWN.*The API is unreachable.*outbox up/s),
  });
});

test("--test posts without a database, and runs of --once alarm once between them", async () => {
  const stack = await prepareStack();
  const { discord, home, settings } = stack;
  const watchdog = (flag, env = {}) =>
    finished(launchOutbox(["watchdog", flag], { cwd: home, env: { OUTBOX_HOME: home, ...settings.watchdog, ...env } }));
  const [posted, refused] = await Promise.all([
    watchdog("--test", { DATABASE_URL: "" }),
    watchdog("--test", { DISCORD_WEBHOOK_URL: `${discord.url}x` }),
    stack.start("relay"),
  ]);
  expect([posted.code, refused.code]).toEqual([0, 1]);
  expect(refused.stderr).toMatch(/no longer accepts the webhook(?!.*sandbox-0)/);

  expect(await watchdog("--once")).toMatchObject({ code: 0, stdout: "", stderr: "" });
  await stack.reaches((await stack.draft({ to: "refuse@example.com" })).id, "dead");
  for (const _run of [1, 2]) expect((await watchdog("--once")).code).toBe(1);
  expect(discord.received.all.map(({ content }) => content)).toEqual([
    "Test alarm",
    "Alarm: 1 dead letter: the provider refused the recipient",
  ]);
});

test("a second watchdog with the same home is refused, --test is not, and a killed one leaves no lock", async () => {
  const stack = await prepareStack();
  const { home, settings } = stack;
  const watchdog = (...flags) =>
    finished(launchOutbox(["watchdog", ...flags], { cwd: home, env: { OUTBOX_HOME: home, ...settings.watchdog } }));
  const first = await stack.start("watchdog");
  const refused = { code: 2, stderr: expect.stringContaining("Another watchdog is running") };
  expect(await Promise.all([watchdog("--once"), watchdog(), watchdog("--test")])).toMatchObject([
    refused,
    refused,
    { code: 0 },
  ]);
  await first.stop("SIGKILL");
  await stack.start("watchdog");
});
