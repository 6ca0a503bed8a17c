import { cpSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { Outbox } from "@outbox/client";
import { Secret } from "@outbox/core";
import * as db from "@outbox/db";
import { startDiscord, startSmtp } from "@outbox/sandbox";
import { expect, test } from "vitest";
import { emptyDatabase, open, outboxDatabase } from "../support/database.ts";
import { finished, launch, launchOutbox, outboxBin, repository, scratchFolder } from "../support/processes.ts";
import { countsReach, relayHere } from "../support/relays.ts";
import { prepareStack, standIn } from "../support/stack.ts";

/** The code blocks of the upkeep page whose fence names this topic. */
function documented(topic) {
  const page = readFileSync(join(repository, "docs/upkeep.md"), "utf8");
  const blocks = [...page.matchAll(new RegExp(`^\`\`\`sh ${topic}\\n(.*?)^\`\`\`$`, "gms"))].map(([, code]) => code);
  expect(blocks).not.toEqual([]);
  return blocks;
}

/** A folder with a home of its own, and a shell in which `outbox` is the built command. */
function project() {
  const cwd = scratchFolder();
  symlinkSync(outboxBin, join(cwd, "outbox"));
  const env = { OUTBOX_HOME: join(cwd, "home"), OUTBOX_PORT: "0", PATH: `${cwd}:${process.env.PATH}` };
  const attempt = (code, more = {}) => finished(launch("sh", ["-ec", code], { cwd, env: { ...env, ...more } }));
  return {
    cwd,
    env,
    attempt,
    async sh(code, more) {
      const result = await attempt(code, more);
      expect(result.code, `${code}\n${result.stderr}`).toBe(0);
      return result;
    },
  };
}

test("a restore comes back paused, so what was sent after the backup is not sent again", async () => {
  const stack = await prepareStack();
  const { sh, attempt, cwd } = project();
  const owner = { DATABASE_URL: stack.url.reveal() };
  await stack.account();
  const sentSince = await stack.draft({ to: "ana@example.com" });
  const waiting = await stack.draft({ to: "ben@example.com", text: "Grüße \\. 你好\n\\.\n", hold: true });
  const before = await stack.get(waiting.id);
  await sh(...documented("backup"), owner);
  expect(statSync(join(cwd, "outbox.sql.gz")).mode & 0o777).toBe(0o600);

  const first = await relayHere(stack);
  await stack.reaches(sentSince.id, "sent");
  expect((await attempt(...documented("restore"), owner)).stderr).toContain("Services are using");
  await first.stop();
  expect((await sh(...documented("restore"), owner)).stdout).toContain("paused");
  expect(await stack.get(waiting.id)).toEqual(before);
  expect(await db.listPauses(stack.sql)).toMatchObject([{ account: null, agent: null, actor: "restore" }]);

  await relayHere(stack);
  await stack.review(waiting.id, "approve");
  await stack.review(sentSince.id, "cancel");
  await db.setPaused(stack.sql, stack.operator, false, {});
  await countsReach(stack, { sent: 1, cancelled: 1 });
  expect(["ana@example.com", "ben@example.com"].map(stack.copies)).toEqual([1, 1]);
});

test("a restore that is refused or fails changes nothing", async () => {
  const outbox = await outboxDatabase();
  const { sh, attempt, cwd } = project();
  const owner = { DATABASE_URL: outbox.url.reveal() };
  await sh("outbox backup good", owner);
  await outbox.account();
  const { id } = await outbox.draft();
  const label = (fields) => `-- Agent Outbox backup ${JSON.stringify({ version: 1, sandbox: false, ...fields })}\n`;
  const files = {
    cut: [readFileSync(join(cwd, "good")).subarray(0, -4), /cannot be read as a backup/],
    foreign: [gzipSync("select 1;"), /not written by outbox backup/],
    newer: [gzipSync(label({ version: 999 })), /Upgrade agent-outbox/],
    sandbox: [gzipSync(label({ sandbox: true })), /Add --sandbox/],
    failing: [gzipSync(`${label()}select 1 / 0;\n${"select 1;\n".repeat(100_000)}`), /division by zero/],
  };
  for (const [name, [content, complaint]] of Object.entries(files)) {
    writeFileSync(join(cwd, name), content);
    const { code, stderr } = await attempt(`outbox restore ${name} --replace`, owner);
    expect([code > 0, stderr]).toEqual([true, expect.stringMatching(complaint)]);
  }
  expect((await attempt("outbox restore good", owner)).stderr).toContain("--replace");
  expect(await outbox.state(id)).toBe("queued");
});

test("moving from the private cluster to a server keeps messages and tokens, and ends with working logins", async () => {
  const [smtp, discord, server] = await Promise.all([standIn(startSmtp()), standIn(startDiscord()), emptyDatabase()]);
  const { sh, cwd, env } = project();
  writeFileSync(
    join(cwd, ".env"),
    `SMTP_URL=${smtp.url}\nSMTP_FROM=us@example.com\nDISCORD_WEBHOOK_URL=${discord.url}\n`,
  );
  const up = async () => {
    const running = launchOutbox(["up", "--json"], { cwd, env, endWith: "SIGTERM" });
    return { ...running, ...JSON.parse((await running.printed(/\{"ready":.*\}/))[0]) };
  };
  const [pause, move, resume] = documented("move");

  const first = await up();
  const { token } = (await sh("outbox agent add bot --sql --json")).json;
  const operator = { OUTBOX_TOKEN: (await sh("outbox operator add ana --json")).json.token };
  await sh(pause, operator);
  const { id } = await new Outbox({ url: first.url, token }).send({ to: "ana@example.com", text: "Hello." });
  await first.stop();
  const { stdout } = await sh(move, { ...operator, SERVER_URL: server.reveal() });
  const { databaseUrl } = (await sh(`${/outbox agent set .*/.exec(stdout)[0]} --json`)).json;

  const second = await up();
  await sh(resume, operator);
  const [drafted] = await open(
    new Secret(databaseUrl),
  )`select outbox.enqueue('{"to": "ben@example.com", "text": "Hi."}') as id`;
  const outbox = new Outbox({ url: second.url, token });
  await Promise.all([outbox.receipt(id), outbox.receipt(drafted.id)]);
  await countsReach({ sql: open(server) }, { sent: 2 });
  expect(smtp.received.count).toBe(2);
});

test("the private cluster is backed up before a migration and only then, and the earlier release can go back", async () => {
  const { sh, cwd, env } = project();
  const backup = join(env.OUTBOX_HOME, "sandbox/before-upgrade.sql.gz");
  const next = join(cwd, "next-release");
  for (const part of ["bin", "dist", "package.json"])
    cpSync(join(repository, part), join(next, part), { recursive: true });
  symlinkSync(join(repository, "node_modules"), join(next, "node_modules"));
  const migration = join(next, `dist/sql/migrations/${String(db.schemaVersion + 1).padStart(3, "0")}_next`);
  mkdirSync(migration);
  writeFileSync(join(migration, "1_next.sql"), "delete from operators;");
  const launchNext = (...args) =>
    launch(process.execPath, [join(next, "bin/outbox.js"), ...args, "--sandbox"], { cwd, env, endWith: "SIGTERM" });

  await sh("outbox operator add ana --sandbox; outbox migrate --sandbox");
  expect(existsSync(backup)).toBe(false);
  const up = launchNext("up", "--json");
  await up.printed(/"ready"/);
  expect(up.stderr).toContain(`Backed up the database to ${backup}`);
  await up.stop();

  await sh(`outbox restore '${backup}' --replace --sandbox`);
  expect((await sh("outbox operator list --json --sandbox")).json.operators).toMatchObject([{ name: "ana" }]);
});
