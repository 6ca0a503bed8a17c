import { expect, test } from "vitest";
import { startDatabaseProxy } from "../support/database-proxy.ts";
import { checkpoint, prepareStack } from "../support/stack.ts";

test("after an outage longer than the lease, the first relay back does not take another's send for lost", async () => {
  const stack = await prepareStack();
  const answer = checkpoint();
  stack.smtp.script = ({ step }) => (step === "stored" ? answer.wait() : undefined);
  const relayBehindProxy = async () => {
    const proxy = await startDatabaseProxy(stack.url.reveal());
    await stack.start("relay", { DATABASE_URL: proxy.route(stack.settings.relay.DATABASE_URL) });
    return proxy;
  };
  const sender = await relayBehindProxy();
  const { id } = await stack.draft();
  await answer.reached;
  const bystander = await relayBehindProxy();

  for (const proxy of [sender, bystander]) proxy.silence();
  const overdue = () => stack.sql`select from outbox.messages where lease_until < now() - interval '1 second'`;
  await expect.poll(async () => (await overdue()).count).toBe(1);
  // Expiry comes after recovery in a sweep, so it shows that the bystander has had its chance.
  const witness = await stack.draft({ hold: true });
  await stack.backdate(witness.id, "expires_at");
  bystander.recover("late");
  await stack.reaches(witness.id, "dead");
  sender.recover("late");
  answer.open();
  const { history } = await stack.reaches(id, "sent");
  expect(history.map(({ event }) => event)).toEqual(["drafted", "claimed", "accepted"]);
});

test("the services outlive backends that are terminated just as they log in", async () => {
  const stack = await prepareStack();
  const proxy = await startDatabaseProxy(stack.url.reveal());
  for (const settings of Object.values(stack.settings)) settings.DATABASE_URL = proxy.route(settings.DATABASE_URL);
  const services = await Promise.all(["api", "relay", "watchdog"].map(async (name) => [name, await stack.start(name)]));
  const recovery = async () => {
    proxy.terminateLogins(40);
    await expect.poll(proxy.doomedLogins).toBe(0);
    const draft = { to: "ana@example.com", text: "Still there?", key: "once" };
    await expect.poll(() => stack.client().send(draft)).toMatchObject({ state: "sent" });
    return "recovered";
  };
  expect(
    await Promise.race([
      recovery(),
      ...services.map(([name, { closed }]) => closed.then((end) => `the ${name} ended (${end})`)),
    ]),
  ).toBe("recovered");
});

test("behind a proxy whose open sockets stay silent for good, the API answers and the relay carries on", async () => {
  const stack = await prepareStack();
  const proxy = await startDatabaseProxy(stack.url.reveal());
  const viaProxy = (service) => ({ DATABASE_URL: proxy.route(stack.settings[service].DATABASE_URL) });
  await Promise.all(["api", "relay"].map((service) => stack.start(service, viaProxy(service))));
  const stored = checkpoint();
  stack.smtp.script = ({ step }) => (step === "stored" ? stored.wait() : undefined);
  const first = await stack.client().send({ to: "ana@example.com", text: "Before the silence." });
  await stored.reached;

  proxy.silence();
  stored.open();
  const draft = { to: "ben@example.com", text: "During the silence.", key: "during" };
  const oneTry = stack.client().request({ method: "POST", path: "/v1/messages", body: draft });
  await expect(oneTry).rejects.toThrow(/answered 503/);
  proxy.recover("silent");
  await stack.client().send(draft);
  await stack.reaches(first.id, "sent");
  await stack.smtp.received.waitForCount(2);
  expect(["ana@example.com", "ben@example.com"].map(stack.copies)).toEqual([1, 1]);
});
