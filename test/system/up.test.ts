import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { destroyCluster, startCluster } from "@outbox/cluster";
import { startDiscord, startSmtp } from "@outbox/sandbox";
import { expect, onTestFinished, test } from "vitest";
import { emptyDatabase, open } from "../support/database.ts";
import { finished, launch, launchOutbox, scratchFolder } from "../support/processes.ts";
import { smtpLogin, standIn } from "../support/stack.ts";
import { isRunning, processesOf } from "../support/up.ts";

function project(dotEnv = "") {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, ".env"), dotEnv);
  const env = { OUTBOX_HOME: join(cwd, "home"), OUTBOX_PORT: "0" };
  return {
    cwd,
    home: env.OUTBOX_HOME,
    // In a process group of its own, as under a terminal.
    up: (...args) => launchOutbox(["up", ...args], { cwd, env, detached: true, endWith: "SIGTERM" }),
    cli: (args, more = {}) => finished(launchOutbox(args, { cwd, env: { ...env, ...more } })),
  };
}

test("the demo tells its story, ignores real settings, leaves nothing running, and finds its data again", async () => {
  const [realSmtp, realDiscord, realDatabase] = await Promise.all([
    standIn(startSmtp()),
    standIn(startDiscord()),
    emptyDatabase(),
  ]);
  const { up, cli, home, cwd } = project(
    `SMTP_URL=${realSmtp.url}\nSMTP_FROM=us@example.com\nDISCORD_WEBHOOK_URL=${realDiscord.url}\n` +
      `DATABASE_URL=${realDatabase.reveal()}\nOUTBOX_URL=${realDiscord.apiUrl}\nOUTBOX_TOKEN=outbox_agent_real\n`,
  );
  const first = up("--sandbox", "--demo");
  await first.printed(/Ctrl-C/);
  expect(first.stdout).toMatch(/Receipt from smtp.*sandbox.*Receipt from twilio: SM.*dead .*Alarm: 1 dead letter/s);

  const [paste] = /OUTBOX_HOME=.* send .*/.exec(first.stdout);
  const pasted = await finished(launch("sh", ["-c", `${paste} --json`], { cwd }));
  expect(pasted).toMatchObject({ code: 0, json: { state: "sent", sandbox: true, receipt: { sandbox: true } } });
  expect((await cli(["up", "--sandbox"])).stderr).toContain("already up");

  const processes = Object.values(processesOf(first, join(home, "sandbox")));
  expect(processes).toHaveLength(4);
  process.kill(-first.pid, "SIGINT");
  expect(await first.closed).toBe(0);
  expect(processes.filter(isRunning)).toEqual([]);

  const second = up("--sandbox", "--demo");
  await second.printed(/Ctrl-C/);
  expect((await cli(["show", pasted.json.id, "--sandbox", "--json"])).json.state).toBe("sent");
  expect([realSmtp.peakConnections, realDiscord.received.count]).toEqual([0, 0]);
  expect(await open(realDatabase)`select from pg_namespace where nspname = 'outbox'`).toHaveLength(0);
});

test("plain up sends with real settings, gives each process only its own secrets, and restarts what dies", async () => {
  const [smtp, discord] = await Promise.all([standIn(startSmtp({ login: smtpLogin })), standIn(startDiscord())]);
  const { up, cli, home } = project(
    `\ufeffSMTP_URL="${smtp.url}"\r\nexport SMTP_FROM=Us <us@example.com>\r\nDISCORD_WEBHOOK_URL=${discord.url}\r\n`,
  );
  const { token } = (await cli(["agent", "add", "bot", "--json"])).json;
  const running = up();
  await running.printed(/is up at/);

  const before = processesOf(running, home);
  const holders = (secret) =>
    ["api", "relay", "watchdog"].filter((name) =>
      readFileSync(`/proc/${before[name]}/environ`, "utf8").includes(secret),
    );
  expect(
    [smtpLogin.password, discord.token, "//outbox_api.", "//outbox_relay.", "postgres://outbox:"].map(holders),
  ).toEqual([["relay"], ["watchdog"], ["api"], ["relay"], []]);

  process.kill(before.relay, "SIGKILL");
  process.kill(before.api, "SIGKILL");
  process.kill(before.postgres, "SIGQUIT");
  const send = () =>
    cli(["send", "--to", "ana@example.com", "--text", "Hello.", "--wait", "--json"], { OUTBOX_TOKEN: token });
  await expect.poll(async () => (await send()).code).toBe(0);
  expect(smtp.received.all).toMatchObject([{ from: "us@example.com", to: ["ana@example.com"] }]);
  expect((await send()).json).not.toHaveProperty("sandbox");
  expect((await cli(["list"])).stderr).toContain("No token");
});

test("up alarms about a database that is down at the start, and carries on when it is back", async () => {
  const dir = scratchFolder();
  const cluster = await startCluster({ dir, durable: false });
  onTestFinished(() => destroyCluster(dir));
  const database = await emptyDatabase(cluster.superuserUrl);
  await cluster.stop("immediate");
  const [smtp, discord] = await Promise.all([standIn(startSmtp()), standIn(startDiscord())]);
  const running = project(
    `DATABASE_URL=${database.reveal()}\nSMTP_URL=${smtp.url}\nSMTP_FROM=us@example.com\nDISCORD_WEBHOOK_URL=${discord.url}\n`,
  ).up();

  await discord.received.waitForCount(1);
  await startCluster({ dir, durable: false, port: cluster.port });
  await running.printed(/is up at/);
  await discord.received.waitForCount(2);
  expect(discord.received.all.map(({ content }) => content)).toEqual([
    "Alarm: The database is unreachable",
    "Recovered: The database is unreachable",
  ]);
});

test.for([
  ["", /SMTP_URL.*TWILIO_ACCOUNT_SID.*--sandbox/s],
  ["SMTP_URL=smtp://127.0.0.1:1\nSMTP_FROM=us@example.com\nRELAY_LEASE=30", /RELAY_LEASE must be a duration/],
  [
    "SMTP_URL=smtp://127.0.0.1:1\nSMTP_FROM=us@example.com\nDISCORD_WEBHOOK_URL=hunter2",
    /^DISCORD_WEBHOOK_URL must be(?!.*hunter2)/,
  ],
])(
  "plain up with missing or bad settings stops before it makes anything, and says what to set (%#)",
  async ([dotEnv, message]) => {
    const { cli, home } = project(dotEnv);
    expect(await cli(["up"])).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect(existsSync(home)).toBe(false);
  },
);
