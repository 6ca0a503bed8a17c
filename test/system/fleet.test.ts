import { setTimeout as sleep } from "node:timers/promises";
import { startSmtp } from "@outbox/sandbox";
import { describe, expect, test } from "vitest";
import { countsReach, draftMany, relayHere, troubleOf } from "../support/relays.ts";
import { backends, checkpoint, prepareStack, standIn } from "../support/stack.ts";

// biome-ignore lint/suspicious/noUndeclaredEnvVars: turbo does not run this suite
const backlog = Number(process.env.BACKLOG ?? 2000);

const fleet = (stack, env) => Promise.all([1, 2, 3].map(() => relayHere(stack, env)));

async function furtherAccount(suffix, env = {}) {
  const smtp = await standIn(startSmtp());
  return { smtp, env: { [`SMTP_URL_${suffix}`]: smtp.url, [`SMTP_FROM_${suffix}`]: "other@example.com", ...env } };
}

describe.for(backends)("three relays, with BullMQ on %s", (backend) => {
  test("keep to one connection cap together, also as they stop one by one", async () => {
    const stack = await prepareStack({ backend });
    const { smtp } = stack;
    const allBusy = checkpoint();
    smtp.script = ({ step }) => (step === "stored" ? allBusy.wait().then(() => sleep(10)) : undefined);
    const relays = await fleet(stack, { SMTP_CONNECTIONS: "4" });
    await draftMany(stack, 200);
    await smtp.received.waitForCount(4);
    allBusy.open();
    for (const [index, relay] of relays.slice(1).entries()) {
      await smtp.received.waitForCount(50 * (index + 1));
      await relay.stop();
    }
    await countsReach(stack, { sent: 200 });
    expect([smtp.peakConnections, smtp.received.count]).toEqual([4, 200]);
  });

  test("keep to one rate limit together, which a restart does not reset", async () => {
    const stack = await prepareStack({ backend });
    const env = { SMTP_RATE: "7/1h" };
    const relays = await fleet(stack, env);
    await draftMany(stack, 30);
    await countsReach(stack, { sent: 7, queued: 23 });
    await Promise.all(relays.map((relay) => relay.stop()));

    await stack.sql`
      update outbox.rate_slots set free_at = now() where ctid in (select ctid from outbox.rate_slots limit 3)`;
    const successors = await fleet(stack, env);
    await countsReach(stack, { sent: 10, queued: 20 });
    await Promise.all(successors.map((relay) => relay.stop()));
    expect(stack.smtp.received.count).toBe(10);
  });

  test("hand over no more than the limit in any window, as the window slides", async () => {
    const stack = await prepareStack({ backend });
    await fleet(stack, { SMTP_RATE: "5/300ms" });
    await draftMany(stack, 25);
    await countsReach(stack, { sent: 25 });
    const times = (await stack.sql`select handed_off_at as at from outbox.messages order by 1`).map(({ at }) => at);
    expect(Math.min(...times.slice(5).map((at, index) => at - times[index]))).toBeGreaterThanOrEqual(300);
  });
});

test("a resting, a rate-limited and a hanging account delay no other", async () => {
  const stack = await prepareStack();
  const resting = await furtherAccount("RESTING");
  const limited = await furtherAccount("LIMITED", { SMTP_RATE_LIMITED: "1/1h" });
  const hanging = await furtherAccount("HANGING", { SMTP_CONNECTIONS_HANGING: "2", RELAY_TIMEOUT: "10m" });
  const answer = checkpoint();
  resting.smtp.script = () => ({ kind: "close" });
  hanging.smtp.script = ({ step }) => (step === "stored" ? answer.wait() : undefined);
  await relayHere(stack, { ...resting.env, ...limited.env, ...hanging.env });
  for (const account of ["resting", "limited", "hanging"]) await draftMany(stack, 20, { account, priority: "high" });
  await Promise.all([hanging.smtp.received.waitForCount(2), limited.smtp.received.waitForCount(1)]);
  await expect.poll(() => troubleOf(stack, "resting")).toBe("connection_failed");

  await draftMany(stack, 50, { priority: "bulk" });
  await stack.smtp.received.waitForCount(50);
  expect([resting, limited, hanging].map(({ smtp }) => smtp.received.count)).toEqual([0, 1, 2]);
  answer.open();
});

test("a relay never claims for an account that it lacks", async () => {
  const stack = await prepareStack();
  const billing = await furtherAccount("BILLING");
  await (await relayHere(stack, billing.env)).stop();
  await draftMany(stack, 5, { account: "billing", priority: "high" });
  await relayHere(stack);
  await draftMany(stack, 20);
  await countsReach(stack, { sent: 20, queued: 5 });
  expect(await stack.sql`select from outbox.messages where state = 'queued' and attempt > 0`).toHaveLength(0);

  await relayHere(stack, billing.env);
  await countsReach(stack, { sent: 25 });
  expect([stack.smtp.received.count, billing.smtp.received.count]).toEqual([20, 5]);
});

test("an urgent mail, and another agent's only one, overtake a backlog", { timeout: 600_000 }, async ({ annotate }) => {
  const stack = await prepareStack();
  const { received } = stack.smtp;
  await stack.account();
  const quiet = await stack.addCaller("agent", "quiet");
  await draftMany(stack, backlog);
  await relayHere(stack);

  for (const [to, fields, agent] of [
    ["urgent@example.com", { priority: "high" }, stack.agent],
    ["only@example.com", {}, quiet],
  ]) {
    await received.waitForCount(received.count + 200);
    // The provider holds still while the draft is written, so that its place is counted from the commit.
    const drafted = checkpoint();
    stack.smtp.script = ({ step }) => (step === "mail" ? drafted.wait() : undefined);
    const [before, start] = [received.count, performance.now()];
    await stack.draft({ to, ...fields }, agent);
    drafted.open();
    const place = received.all.indexOf(await received.waitFor((mail) => mail.to[0] === to)) - before;
    await annotate(`${to}: after ${place} of ${backlog} others, in ${Math.round(performance.now() - start)} ms`);
    // Only what the relay had claimed ahead goes first.
    expect(place).toBeLessThan(400);
  }
});
