import { startSmtp } from "@outbox/sandbox";
import { expect, test } from "vitest";
import { countsReach, draftMany, relayHere, troubleOf } from "../support/relays.ts";
import { checkpoint, postText, prepareStack, smtpLogin, standIn } from "../support/stack.ts";

const reply = (code, text) => ({ kind: "reply", code, text });

async function spentTries({ sql }) {
  const [{ spent }] = await sql`select sum(tries + failures)::integer as spent from outbox.messages`;
  return spent;
}

test("silence after the dot is one copy, unconfirmed and alarmed, but silence before the greeting is tried again", async () => {
  const stack = await prepareStack();
  stack.smtp.script = ({ step, connection }) => (step === "connect" && connection === 1 ? { kind: "hang" } : undefined);
  await relayHere(stack, { RELAY_TIMEOUT: "1s" });
  await stack.start("watchdog");
  const greeted = await stack.draft({ to: "ana@example.com" });
  expect(await stack.reaches(greeted.id, "sent")).toMatchObject({ attempts: 1 });

  const silent = await stack.draft({ to: "hang@example.com" });
  expect(await stack.alarm(silent.id)).toContain("unconfirmed");
  await stack.reaches((await stack.draft()).id, "sent");
  expect(await stack.get(silent.id)).toMatchObject({ state: "unconfirmed", reason: { code: "no_answer" } });
  expect(["ana@example.com", "hang@example.com"].map(stack.copies)).toEqual([1, 1]);
});

test("an answer that comes after the timeout still settles the message", async () => {
  const stack = await prepareStack();
  const answer = checkpoint();
  stack.smtp.script = ({ step }) => (step === "stored" ? answer.wait() : undefined);
  await relayHere(stack, { RELAY_TIMEOUT: "1s" });
  const { id } = await stack.draft();
  await stack.reaches(id, "unconfirmed");
  answer.open();
  expect(await stack.reaches(id, "sent")).toMatchObject({ attempts: 1, receipt: { provider: "smtp" } });
  expect(stack.smtp.received.count).toBe(1);
});

test("a text that Twilio records before a reset or a 502 is unconfirmed, and no restart resends it", async () => {
  const stack = await prepareStack();
  const faults = { "+12025550111": { kind: "reset" }, "+12025550112": { kind: "server-error", status: 502 } };
  stack.twilio.script = ({ step, text }) => (step === "stored" ? faults[text.to] : undefined);
  const relay = await relayHere(stack);
  await stack.submit(Object.keys(faults).map((to) => ({ to })));
  await countsReach(stack, { unconfirmed: 2 });
  await relay.stop();
  await relayHere(stack);
  await stack.draft({ to: "+12025550113" });
  await countsReach(stack, { unconfirmed: 2, sent: 1 });
  expect(Object.keys(faults).map(stack.copies)).toEqual([1, 1]);
});

test("a server that closes each connection at once gets one connection a try, and the account rests", async () => {
  const stack = await prepareStack();
  let connections = 0;
  stack.smtp.script = () => {
    connections += 1;
    return { kind: "close" };
  };
  // A failure that waited for this timeout would outlast the test.
  const relay = await relayHere(stack, { RELAY_TIMEOUT: "10m", SMTP_CONNECTIONS: "1" });
  await draftMany(stack, 5);
  const failures = () =>
    stack.sql`select at from outbox.history where reason ->> 'code' = 'connection_failed' order by at`;
  await expect.poll(async () => (await failures()).length).toBeGreaterThan(1);
  await relay.stop();

  const tries = await failures();
  expect(connections).toBe(tries.length);
  const [{ at: probedAt }] = await stack.sql`select max(at) as at from outbox.history where event = 'claimed'`;
  const [{ since }] = await stack.sql`select trouble_since as since from outbox.accounts where channel = 'email'`;
  expect(probedAt - since).toBeGreaterThanOrEqual(1000);
  await countsReach(stack, { queued: 5 });
  expect(await spentTries(stack)).toBe(0);
});

test("40 mails outlast a closed port and two restarts, with one alarm and no dead letter", async () => {
  const stack = await prepareStack();
  const { smtp, sql, discord } = stack;
  await smtp.close();
  // One spent try would be a dead letter.
  const start = () => relayHere(stack, { RELAY_ATTEMPTS: "1" });
  let relay = await start();
  await stack.start("watchdog");
  await draftMany(stack, 40);
  await expect.poll(() => troubleOf(stack)).toBe("connection_failed");
  await sql`update outbox.accounts set trouble_since = trouble_since - interval '1 minute'`;
  await stack.alarm("is resting");

  for (let restarts = 0; restarts < 2; restarts++) {
    await relay.stop();
    await sql`update outbox.accounts set resting_until = now() + interval '5 minutes' where trouble is not null`;
    relay = await start();
    await expect.poll(async () => (await sql`select from outbox.accounts where probes > 0`).length).toBe(1);
  }
  await standIn(startSmtp({ port: smtp.port, login: smtpLogin, received: smtp.received }));
  await countsReach(stack, { sent: 40 });
  await stack.alarm("Recovered.*is resting");
  expect(new Set(smtp.received.all.map(({ to }) => to[0])).size).toBe(40);
  expect(smtp.received.count).toBe(40);
  const alarms = discord.received.all.map(postText).filter((text) => !text.includes("Recovered"));
  expect(alarms).toEqual([expect.stringContaining("is resting")]);
});

test("Gmail's 550 5.4.5 rests the account, and everything goes once the quota renews", async () => {
  const stack = await prepareStack();
  const overQuota = reply(550, "5.4.5 Daily user sending limit exceeded.");
  stack.smtp.script = ({ step }) => (step === "dot" ? overQuota : undefined);
  await relayHere(stack, { RELAY_ATTEMPTS: "1" });
  await draftMany(stack, 12);
  await expect.poll(() => troubleOf(stack)).toBe("quota_exceeded");
  await countsReach(stack, { queued: 12 });
  expect(await spentTries(stack)).toBe(0);
  stack.smtp.script = undefined;
  await countsReach(stack, { sent: 12 });
  await expect.poll(() => troubleOf(stack)).toBeUndefined();
  expect(stack.smtp.received.count).toBe(12);
});

test("a mail that always makes the server drop the connection ends dead, and the others flow", async () => {
  const stack = await prepareStack();
  let drops = 0;
  stack.smtp.script = ({ address }) => {
    if (address !== "poison@example.com") return undefined;
    drops += 1;
    return { kind: "reset" };
  };
  await relayHere(stack, { RELAY_ATTEMPTS: "3", SMTP_CONNECTIONS: "1" });
  const poison = await stack.draft({ to: "poison@example.com", priority: "high" });
  await draftMany(stack, 20);
  await countsReach(stack, { sent: 20, dead: 1 });
  expect(await stack.get(poison.id)).toMatchObject({ attempts: 3, reason: { code: "attempts_exhausted" } });
  expect([drops, stack.smtp.received.count]).toEqual([3, 20]);
});

test("an urgent mail that always draws a 421 cannot keep the account resting for the others", async () => {
  const stack = await prepareStack();
  stack.smtp.script = ({ address }) => (address === "poison@example.com" ? reply(421, "4.7.0 Go away") : undefined);
  await relayHere(stack, { SMTP_CONNECTIONS: "1" });
  await stack.draft({ to: "poison@example.com", priority: "high" });
  await expect.poll(() => troubleOf(stack)).toBe("rate_limited");
  await draftMany(stack, 10);
  // Probes come in random order, so their pauses are skipped.
  const copiesAfterProbe = () =>
    stack.sql`
      update outbox.accounts set resting_until = now() where trouble is not null
      returning pg_notify('outbox_due', id::text)`.then(() => stack.smtp.received.count);
  await expect.poll(copiesAfterProbe).toBe(10);
});

test("a text that expires while no relay runs is not sent, and shows as expired", async () => {
  const stack = await prepareStack();
  await (await relayHere(stack)).stop();
  const expiresAt = new Date(Date.now() + 600_000).toISOString();
  const { id } = await stack.draft({ to: "+12025550111", text: "Driver arrives in 10 minutes", expiresAt });
  await stack.draft({ to: "+12025550112" });
  await stack.backdate(id, "expires_at");
  await relayHere(stack);
  await countsReach(stack, { dead: 1, sent: 1 });
  expect([(await stack.get(id)).reason.code, stack.copies("+12025550111")]).toEqual(["expired", 0]);
});

test("of three recipients, one has a copy, one alone is retried, and one is up for review", async () => {
  const stack = await prepareStack();
  const to = ["ana@example.com", "refuse-once@example.com", "defer-once@example.com"];
  const envelopes = () => stack.smtp.received.all.map((mail) => mail.to);
  await relayHere(stack);
  const { id } = await stack.draft({ to });
  expect(await stack.reaches(id, "dead")).toMatchObject({
    reason: { code: "recipient_refused" },
    recipients: [{ state: "sent" }, { state: "dead" }, { state: "sent" }],
  });
  expect(envelopes()).toEqual([[to[0]], [to[2]]]);
  await stack.review(id, "retry");
  await stack.reaches(id, "sent");
  expect(envelopes()).toEqual([[to[0]], [to[2]], [to[1]]]);
  expect(new Set(stack.smtp.received.all.map(({ messageId }) => messageId)).size).toBe(1);
});

test("without SMTPUTF8, a non-ASCII local part fails clearly, and a non-ASCII domain goes as punycode", async () => {
  const stack = await prepareStack({ smtp: { smtpUtf8: false } });
  await relayHere(stack);
  const [zoe] = await stack.submit([{ to: "zoë@example.com" }, { to: "ana@bücher.example" }]);
  await countsReach(stack, { dead: 1, sent: 1 });
  expect(await stack.get(zoe.id)).toMatchObject({ attempts: 1, reason: { code: "needs_smtputf8" } });
  expect(stack.smtp.received.all).toMatchObject([{ to: ["ana@xn--bcher-kva.example"] }]);
});

test("keys that BullMQ would refuse as job ids are all sent", async () => {
  const stack = await prepareStack({ backend: "redis" });
  await relayHere(stack);
  await stack.submit(["welcome:ana@example.com", "a:b:c:d", "4711"].map((key) => ({ key })));
  await countsReach(stack, { sent: 3 });
  expect(stack.smtp.received.count).toBe(3);
});

test("SIGTERM in mid-drain leaves nothing in flight or in doubt, and the next relay sends the rest once", async () => {
  const stack = await prepareStack();
  const textAnswer = checkpoint();
  stack.twilio.script = ({ step }) => (step === "stored" ? textAnswer.wait() : undefined);
  await stack.account();
  await draftMany(stack, 600, { sendAt: "2100-01-01T00:00:00Z" });
  // A lease that outlasts the test: only a hand-back can free a claim.
  const relay = await stack.start("relay", { RELAY_LEASE: "10m" });
  const text = await stack.draft({ to: "+12025550111" });
  await textAnswer.reached;
  await stack.sql`update outbox.messages set due_at = now() returning pg_notify('outbox_due', account_id::text)`;
  await stack.smtp.received.waitForCount(100);

  const stopped = relay.stop("SIGTERM");
  await expect.poll(() => stack.smtp.openConnections).toBe(0);
  textAnswer.open();
  expect(await stopped).toBe(0);
  const copies = stack.smtp.received.count;
  await countsReach(stack, { sent: copies + 1, queued: 600 - copies });
  expect(await stack.state(text.id)).toBe("sent");

  await relayHere(stack);
  await countsReach(stack, { sent: 601 });
  expect([stack.smtp.received.count, await spentTries(stack)]).toEqual([600, 601]);
});
