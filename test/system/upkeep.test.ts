import { expect, test } from "vitest";
import { relayHere } from "../support/relays.ts";
import { placesHolding } from "../support/search.ts";
import { prepareStack } from "../support/stack.ts";

test("forget takes an address as it is typed, asks nothing without a terminal, and leaves no trace of a refusal", async () => {
  const stack = await prepareStack();
  await Promise.all([relayHere(stack), stack.start("watchdog")]);
  const refused = await stack.draft({ to: "refuse@example.com" });
  const shared = await stack.draft({ to: "refuse@example.com", cc: "ben@example.com", hold: true });
  await stack.alarm("dead letter");
  const forget = (...flags) => stack.cli("owner", ["forget", " Ref <Refuse@Example.com> ", ...flags]);

  expect((await forget("--dry-run")).stdout).toContain("Would erase them from 2 messages");
  expect(await stack.state(refused.id)).toBe("dead");
  expect(await forget("--json")).toMatchObject({ code: 0, json: { messages: 2, erasedLater: [shared.id] } });
  await stack.review(shared.id, "approve");
  await stack.reaches(shared.id, "sent");
  expect(stack.smtp.received.all).toMatchObject([{ to: ["ben@example.com"] }]);
  expect(String(stack.smtp.received.all[0].raw)).not.toMatch(/refuse|forgotten/);

  await expect
    .poll(() => stack.sql`select from outbox.incidents where check_id like 'dead:%' and resolved_at is not null`)
    .toHaveLength(1);
  expect(await placesHolding(stack.sql, "refuse@")).toEqual([]);
  expect((await stack.cli("owner", ["forget", "ana"])).code).toBe(2);
});

test("a relay erases what has been settled for RELAY_RETENTION, and trims the journal", async () => {
  const stack = await prepareStack();
  await stack.account();
  const { id } = await stack.draft();
  await stack.review(id, "cancel");
  // As if the walk had passed it an hour ago.
  await stack.sql`update outbox.messages set changed_at = now() - interval '1 hour'`;
  await stack.sql`insert into outbox.stragglers select id, changed_at from outbox.messages`;
  await stack.sql`insert into outbox.journal (at, author, project, line) values (now() - interval '91 days', 'bot', 'p', 'Old.')`;
  await relayHere(stack, { RELAY_RETENTION: "30m" });
  await expect.poll(() => stack.get(id)).not.toHaveProperty("text");
  await expect.poll(() => stack.sql`table outbox.journal`).toEqual([]);
});

test("logs name each message by its id, in JSON or for a person, and hold none of its content", async () => {
  const stack = await prepareStack();
  const debug = { OUTBOX_LOG_LEVEL: "debug" };
  const [api, relay] = await Promise.all([
    stack.start("api", debug),
    stack.start("relay", { ...debug, OUTBOX_LOG_FORMAT: "pretty" }),
    stack.start("watchdog", debug),
  ]);
  const send = (to) => stack.client().send({ to, subject: "Private subject", text: "Private words." });
  const [sent, refused] = [await send("ana@example.com"), await send("refuse@example.com")];
  await expect(send("not an address")).rejects.toThrow();
  await relay.printed(new RegExp(`^\\[[\\d:]{8}\\] INFO \\(relay\\): accepted .*${sent.id}`, "m"));
  await relay.printed(new RegExp(`^\\[[\\d:]{8}\\] WARN \\(relay\\): refused .*${refused.id}`, "m"));
  await stack.alarm("dead letter");
  await Promise.all(stack.processes.map((service) => service.stop()));

  const apiLines = api.stderr.trim().split("\n");
  expect(apiLines.map((line) => JSON.parse(line))).toContainEqual(expect.objectContaining({ msg: "api ready" }));
  expect(stack.processes.map(({ stderr }) => stderr).join()).not.toMatch(/Private/);
});
