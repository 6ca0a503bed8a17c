import { expect, test } from "vitest";
import { startDatabaseProxy } from "../support/database-proxy.ts";
import { checkpoint, prepareStack } from "../support/stack.ts";

const shortLease = { RELAY_LEASE: "1s" };

test("a relay that is killed between the 250 and the receipt, and restarted three times, sends one copy", async () => {
  const stack = await prepareStack();
  const proxy = await startDatabaseProxy(stack.url.reveal());
  stack.smtp.received.on(() => proxy.silence());
  const first = await stack.start("relay", {
    ...shortLease,
    DATABASE_URL: proxy.route(stack.settings.relay.DATABASE_URL),
  });
  const { id } = await stack.draft({ to: "ana@example.com" });
  await first.printed(new RegExp(`${id}.*accepted`));
  await first.stop("SIGKILL");

  for (let restart = 1; restart <= 3; restart++) {
    const relay = await stack.start("relay", shortLease);
    expect(await stack.reaches(id, "unconfirmed")).toMatchObject({ receipt: null, reason: { code: "relay_lost" } });
    // A later message going out shows that this relay has passed over the first.
    await stack.reaches((await stack.draft()).id, "sent");
    await relay.stop("SIGKILL");
  }
  expect([stack.copies("ana@example.com"), await stack.state(id)]).toEqual([1, "unconfirmed"]);
});

test("a message whose relay is killed just after the claim is sent after the lease, with no attempt lost", async () => {
  const stack = await prepareStack();
  const greeting = checkpoint();
  stack.smtp.script = ({ step }) => (step === "connect" ? greeting.wait() : undefined);
  const oneTry = { ...shortLease, RELAY_ATTEMPTS: "1" };
  const relay = await stack.start("relay", oneTry);
  const { id } = await stack.draft({ to: "ana@example.com" });
  await greeting.reached;
  await relay.stop("SIGKILL");
  const [{ leaseEnd }] = await stack.sql`select lease_until as "leaseEnd" from outbox.messages where id = ${id}`;

  greeting.open();
  await stack.start("relay", oneTry);
  const { attempts, history } = await stack.reaches(id, "sent");
  expect(attempts).toBe(1);
  expect(history.map(({ event }) => event)).toEqual(["drafted", "claimed", "recovered", "claimed", "accepted"]);
  expect(stack.smtp.received.all.map(({ at }) => at >= leaseEnd)).toEqual([true]);
});

test("six relays that are 200 ms from the database send exactly 300 copies of 300 messages", async () => {
  const stack = await prepareStack({ backend: "redis" });
  const proxy = await startDatabaseProxy(stack.url.reveal(), { delayMs: 100 });
  const env = {
    DATABASE_URL: proxy.route(stack.settings.relay.DATABASE_URL),
    RELAY_LEASE: "30s",
    SMTP_CONNECTIONS: "60",
  };
  await Promise.all(Array.from({ length: 6 }, () => stack.start("relay", env)));
  await stack.submit(Array.from({ length: 300 }, () => ({})));

  const sent = () => stack.sql`select from outbox.messages where state = 'sent'`;
  await expect.poll(async () => (await sent()).count).toBe(300);
  const recipients = stack.smtp.received.all.flatMap(({ to }) => to);
  expect([recipients.length, new Set(recipients).size]).toEqual([300, 300]);
  const claimers = await stack.sql`select distinct actor from outbox.history where event = 'claimed'`;
  expect(claimers.length).toBeGreaterThan(1);
});
