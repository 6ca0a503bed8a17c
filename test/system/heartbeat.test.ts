import { runChecks } from "@outbox/core/health";
import * as db from "@outbox/db";
import { expect, test } from "vitest";
import { checkpoint, prepareStack } from "../support/stack.ts";

/** The shortest heartbeat: it is stale after 4 s, where the default's is after 10 s. */
const shortLease = { RELAY_LEASE: "1500ms" };

async function heartbeatIs({ sql }, status) {
  const relayCheck = async () => runChecks(await db.readFacts(sql)).find(({ id }) => id === "relay");
  await expect.poll(async () => (await relayCheck())?.status).toBe(status);
}

test("while Redis is away the heartbeat is not green, and when it returns empty everything drains", async () => {
  const stack = await prepareStack({ backend: "redis" });
  const halfway = checkpoint();
  stack.smtp.script = ({ step }) => (step === "stored" && stack.smtp.received.count > 20 ? halfway.wait() : undefined);
  await stack.start("relay", shortLease);
  await heartbeatIs(stack, "ok");
  const drafts = () => stack.submit(Array.from({ length: 40 }, () => ({})));
  const before = await drafts();
  await halfway.reached;

  await stack.redis.kill();
  halfway.open();
  const during = await drafts();
  await heartbeatIs(stack, "unknown");
  await stack.redis.start();

  for (const { id } of [...before, ...during]) await stack.reaches(id, "sent");
  expect(stack.smtp.received.count).toBe(80);
  await heartbeatIs(stack, "ok");
});

test("a relay that can read but cannot record or claim has no green heartbeat, and loses no receipt", async () => {
  const stack = await prepareStack();
  const forbid = (event) =>
    stack.sql.unsafe(`alter table outbox.history add constraint broken check (event <> '${event}') not valid`);
  for (const event of ["accepted", "claimed"]) {
    const relay = await stack.start("relay", shortLease);
    await heartbeatIs(stack, "ok");
    await forbid(event);
    const { id } = await stack.draft();
    await relay.printed(/violates check constraint.*the sweep failed at Sending/);
    await heartbeatIs(stack, "unknown");
    await stack.sql`alter table outbox.history drop constraint broken`;
    await stack.reaches(id, "sent");
    await heartbeatIs(stack, "ok");
    await relay.stop();
  }
  expect(stack.smtp.received.count).toBe(2);
});
