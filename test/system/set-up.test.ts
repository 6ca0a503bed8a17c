import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findCaller } from "@outbox/db";
import { startDiscord, startSmtp, startTwilio } from "@outbox/sandbox";
import { parse } from "dotenv";
import { expect, onTestFinished, test } from "vitest";
import { emptyDatabase, open } from "../support/database.ts";
import { finished, freePort, launchOutbox, outboxBin, scratchFolder, startRedis } from "../support/processes.ts";
import { standIn } from "../support/stack.ts";

const login = { user: "support@example.com", password: "it's a #p4ss $word" };

/** A folder, an empty database and providers, as a new user has them. */
async function newcomer() {
  const [smtp, twilio, discord] = await Promise.all([startSmtp({ login }), startTwilio(), startDiscord()].map(standIn));
  const [cwd, url] = [scratchFolder(), await emptyDatabase()];
  const env = { OUTBOX_HOME: cwd, DATABASE_URL: url.reveal() };
  const path = join(cwd, ".env");
  return {
    smtp,
    twilio,
    discord,
    cwd,
    env,
    path,
    sql: open(url),
    smtpUrl: `smtp://127.0.0.1:${smtp.port}`,
    saved: () => parse(readFileSync(path, "utf8")),
    cli: (args, more = {}) => finished(launchOutbox(args, { cwd, env: { ...env, ...more } })),
  };
}

/** Runs the command in a pseudo-terminal, and types each answer once its question and prompt are on the screen. */
async function converse({ cwd, env }, dialogue) {
  const command = [process.execPath, outboxBin, "init"];
  const args =
    process.platform === "darwin" ? ["-q", "/dev/null", ...command] : ["-qec", `"${command.join('" "')}"`, "/dev/null"];
  const child = spawn("script", args, { cwd, env: { PATH: process.env.PATH, ...env } });
  onTestFinished(() => child.kill());
  const closed = once(child, "close");
  let screen = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    screen += text;
  });
  let seen = 0;
  for (const [question, answer] of dialogue) {
    await expect.poll(() => screen.slice(seen), { interval: 5 }).toMatch(new RegExp(`${question}.*\\n.*> `, "s"));
    seen = screen.length;
    child.stdin.write(`${answer}\r`);
  }
  const [code] = await closed;
  return { code, screen };
}

test("init asks on a terminal, hides secrets, asks again after a mistake, and sends a test", async () => {
  const user = await newcomer();
  writeFileSync(user.path, "# Mine\nOTHER=1\nexport SMTP_FROM=old@example.com\nSMTP_USER=old", { mode: 0o644 });
  const { code, screen } = await converse(user, [
    ["Who sends your mail", "smtp"],
    ["Twilio", ""],
    ["SMTP_URL", "mail.example.com"],
    ["SMTP_USER", login.user],
    ["SMTP_PASSWORD", login.password],
    ["SMTP_FROM", "new@example.com"],
    ["IMAP_URL", ""],
    ["DISCORD_WEBHOOK_URL", user.discord.url],
    ["WATCHDOG_PING_URL", ""],
    ["OPERATOR_EMAIL", "ana@example.com"],
    ["another value for SMTP_USER", "y"],
    ["another value for SMTP_FROM", ""],
    ["SMTP_URL must be a URL", user.smtpUrl],
    ["first operator", "Ana Müller"],
    ["A name is", "ana"],
    ["first agent", ""],
    ["real test", "y"],
    ["which address", ""],
  ]);
  expect([code, screen]).toEqual([0, expect.stringMatching(/Nothing outside watches.*Receipt from smtp.*Start it/s)]);
  for (const secret of ["p4ss", user.discord.url]) expect(screen).not.toContain(secret);
  expect(user.smtp.received.all).toMatchObject([{ from: "old@example.com", to: ["ana@example.com"] }]);
  expect(user.saved()).toMatchObject({ OTHER: "1", SMTP_USER: login.user, SMTP_PASSWORD: login.password });
  expect([readFileSync(user.path, "utf8").slice(0, 7), statSync(user.path).mode & 0o777]).toEqual(["# Mine\n", 0o600]);
});

test("without a terminal, init takes flags, and replaces a value only when told to", async () => {
  const user = await newcomer();
  const { url, accountSid, authToken } = user.twilio;
  const flags = [
    "--twilio-account-sid",
    accountSid,
    "--twilio-auth-token",
    authToken,
    "--set",
    `TWILIO_API_URL=${url}`,
  ];
  const incomplete = await user.cli(["init", ...flags]);
  expect([incomplete.code, incomplete.stderr, existsSync(user.path)]).toEqual([
    2,
    expect.stringMatching(/TWILIO_FROM/),
    false,
  ]);

  const first = await user.cli([
    "init",
    ...flags,
    "--twilio-from",
    "+12025550100",
    "--test-to",
    "+12025550111",
    "--json",
  ]);
  const { operator, agent, tests } = JSON.parse(first.stdout);
  expect([first.code, tests]).toMatchObject([0, [{ state: "sent" }]]);
  expect(await findCaller(user.sql, operator.token)).toMatchObject({ role: "operator", name: "admin" });
  expect(await findCaller(user.sql, agent.token)).toMatchObject({ role: "agent", name: "assistant" });
  expect(await user.sql`select from outbox.addressees where slot_at is not null`).toHaveLength(0);

  const change = ["init", "--twilio-from", "+12025550101", "--json"];
  expect([(await user.cli(change)).code, user.saved().TWILIO_FROM]).toEqual([2, "+12025550100"]);
  const again = JSON.parse((await user.cli([...change, "--overwrite"])).stdout);
  expect([again.written, again.operator, again.agent]).toEqual([["TWILIO_FROM"], undefined, undefined]);
  expect([user.saved().TWILIO_FROM, user.twilio.received.count]).toEqual(["+12025550101", 1]);
});

test("init leaves a .env that is not UTF-8 as it is", async () => {
  const { cli, path, smtpUrl } = await newcomer();
  const saved = Buffer.from("SMTP_PASSWORD=müller\n", "latin1");
  writeFileSync(path, saved);
  const { stderr } = await cli(["init", "--smtp-url", smtpUrl, "--smtp-user", "ana", "--smtp-from", login.user]);
  expect([stderr, readFileSync(path)]).toEqual([expect.stringContaining("not UTF-8"), saved]);
});

test("doctor checks everything before up has ever run, sends nothing, and names each fix", async () => {
  const [user, redis] = await Promise.all([newcomer(), startRedis()]);
  const { smtp, twilio, discord } = user;
  const good = {
    REDIS_URL: redis.url,
    SMTP_URL: smtp.url,
    SMTP_FROM: login.user,
    TWILIO_API_URL: twilio.url,
    TWILIO_ACCOUNT_SID: twilio.accountSid,
    TWILIO_AUTH_TOKEN: twilio.authToken,
    TWILIO_FROM: "+12025550100",
    DISCORD_WEBHOOK_URL: discord.url,
  };
  const nowhere = `127.0.0.1:${await freePort()}`;
  const bad = {
    DATABASE_URL: `postgres://ana:wrong-s3cret@${nowhere}/outbox`,
    REDIS_URL: `redis://:wrong-s3cret@${nowhere}`,
    SMTP_PASSWORD: "wrong-s3cret",
    IMAP_URL: `imap://${nowhere}`,
    TWILIO_AUTH_TOKEN: "wrong-s3cret",
    DISCORD_WEBHOOK_URL: `${discord.url}wrong-s3cret`,
    WATCHDOG_PING_URL: "none",
  };
  const [well, ill] = await Promise.all([good, { ...good, ...bad }].map((env) => user.cli(["doctor", "--json"], env)));

  const notes = JSON.parse(well.stdout).checks.filter(({ advice }) => advice);
  expect([well.code, notes.map(({ id }) => id)]).toEqual([0, ["bounces:email/default", "outside-ping"]]);
  const fixes = JSON.parse(ill.stdout).checks.map(({ status, next }) => `${status} ${/[A-Z]+_[A-Z_]+/.exec(next)}`);
  const variables = ["DATABASE_URL", "REDIS_URL", "SMTP_USER", "IMAP_URL", "TWILIO_ACCOUNT_SID", "DISCORD_WEBHOOK_URL"];
  expect([ill.code, fixes]).toEqual([1, variables.map((name) => `failing ${name}`)]);
  expect(ill.stdout + ill.stderr).not.toContain("s3cret");
  expect([smtp, twilio, discord].map(({ received }) => received.count)).toEqual([0, 0, 0]);
  expect(await user.sql`select from pg_namespace where nspname = 'outbox'`).toHaveLength(0);
});
