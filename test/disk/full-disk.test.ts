import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Outbox } from "@outbox/client";
import { destroyCluster, startCluster } from "@outbox/cluster";
import { startDiscord, startSmtp } from "@outbox/sandbox";
import { expect, onTestFinished, test } from "vitest";
import { finished, launchOutbox, scratchFolder } from "../support/processes.ts";
import { postText, prepareStack, standIn } from "../support/stack.ts";

const megabytes = 128;

/** A filesystem of the test's own, which takes root on Linux to mount. */
function smallDisk() {
  const path = scratchFolder();
  execFileSync("mount", ["-t", "tmpfs", "-o", `size=${megabytes}m,mode=0700`, "tmpfs", path]);
  onTestFinished(() => execFileSync("umount", ["--lazy", path]));
  const ballast = join(path, "ballast");
  return {
    path,
    fill: () => expect(() => appendFileSync(ballast, Buffer.alloc(megabytes * 2 ** 20))).toThrow(/ENOSPC/),
    free: () => rmSync(ballast),
  };
}

/** Drafts over plain HTTP, which repeats nothing, and remembers what was acknowledged. */
function drafter(url, token) {
  const acknowledged = [];
  let serial = 0;
  const draft = async (fields = {}) => {
    serial += 1;
    const to = `person${serial}@example.com`;
    const attachments = [{ filename: "invoice.pdf", content: randomBytes(30_000).toString("base64") }];
    const response = await fetch(`${url}/v1/messages`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}` },
      body: JSON.stringify({ to, text: "Your invoice.", attachments, ...fields }),
    });
    const answer = await response.json();
    if (response.ok) acknowledged.push({ id: answer.id, to });
    return { status: response.status, code: answer.code };
  };
  return {
    draft,
    async untilRefused() {
      for (;;) {
        const answer = await draft();
        if (answer.status !== 201) return answer;
      }
    },
    async expectEachSentOnce(smtp) {
      await expect.poll(async () => (await draft()).status, { interval: 500 }).toBe(201);
      const outbox = new Outbox({ url, token });
      for (const { id } of acknowledged) await outbox.receipt(id);
      const recipients = smtp.received.all.flatMap(({ to }) => to);
      expect(recipients).toEqual(expect.arrayContaining(acknowledged.map(({ to }) => to)));
      expect(new Set(recipients).size).toBe(recipients.length);
    },
  };
}

const soon = () => ({ sendAt: new Date(Date.now() + 3000).toISOString() });
const unavailable = { status: 503, code: "unavailable" };

test("a full disk under `up` gives errors and an alarm, and all that was acknowledged goes out once there is room", async () => {
  const disk = smallDisk();
  const [smtp, discord] = await Promise.all([standIn(startSmtp()), standIn(startDiscord())]);
  const env = {
    OUTBOX_HOME: disk.path,
    OUTBOX_PORT: "0",
    SMTP_URL: smtp.url,
    SMTP_FROM: "us@example.com",
    DISCORD_WEBHOOK_URL: discord.url,
    WATCHDOG_INTERVAL: "500ms",
    RELAY_LEASE: "3s",
  };
  const added = await finished(launchOutbox(["agent", "add", "bot", "--daily-limit", "100000", "--json"], { env }));
  const up = launchOutbox(["up", "--json"], { env, endWith: "SIGTERM" });
  const [ready] = await up.printed(/\{"ready":.*\}/);
  const agent = drafter(JSON.parse(ready).url, added.json.token);
  for (let count = 0; count < 20; count += 1) await agent.draft(soon());

  disk.fill();
  expect(await agent.untilRefused()).toEqual(unavailable);
  await discord.received.waitFor((post) => /no space left/i.test(postText(post)));
  disk.free();
  await agent.expectEachSentOnce(smtp);
});

test("a database server whose disk is full raises an alarm, though no message is waiting", async () => {
  const disk = smallDisk();
  const dir = join(disk.path, "server");
  const cluster = await startCluster({ dir });
  onTestFinished(() => destroyCluster(dir));
  const stack = await prepareStack({ superuserUrl: cluster.superuserUrl });
  await stack.startAll();
  const agent = drafter(stack.apiUrl, stack.agent.token);
  await agent.expectEachSentOnce(stack.smtp);

  disk.fill();
  expect(await agent.untilRefused()).toEqual(unavailable);
  await stack.alarm(/no space left/i);
  disk.free();
  await agent.expectEachSentOnce(stack.smtp);
});

test("a server that crashes for want of room for its WAL loses nothing that it acknowledged", async () => {
  const disk = smallDisk();
  const dir = join(disk.path, "server");
  const cluster = await startCluster({ dir });
  onTestFinished(() => destroyCluster(dir));
  const stack = await prepareStack({ superuserUrl: cluster.superuserUrl });
  await stack.startAll();
  const agent = drafter(stack.apiUrl, stack.agent.token);
  await stack.client(stack.operator).setPaused(true, {});
  for (let count = 0; count < 20; count += 1) await agent.draft();

  disk.fill();
  // Writes WAL and nothing else, until the server needs a new file for it.
  const writeWal = () => stack.sql`select pg_logical_emit_message(true, 'test', repeat('x', 4000000))`;
  await expect.poll(() => writeWal().then(() => "", String)).toMatch(/pg_wal|CONNECTION/);
  expect(await agent.untilRefused()).toEqual(unavailable);
  await stack.alarm(/database|no space left/i);
  disk.free();
  await cluster.stop("immediate");
  await startCluster({ dir, port: cluster.port });
  // The API answers 503 until it has reconnected.
  await expect
    .poll(() =>
      stack
        .client(stack.operator)
        .setPaused(false, {})
        .then(() => "resumed"),
    )
    .toBe("resumed");
  await agent.expectEachSentOnce(stack.smtp);
});
