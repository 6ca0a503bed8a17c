import { expect, test } from "vitest";
import { clean, judge } from "../chaos/judge.ts";
import { faultRun } from "../chaos/run.ts";

test("without the hand-off mark, one kill makes duplicates, and the judge reports them", async () => {
  const { gaveUp, verdict } = await faultRun({
    seed: 1,
    backend: "postgres",
    messages: 100,
    faults: 1,
    longestOutageMs: 0,
    tamper: (sql) => sql`
      create or replace function outbox_routines.mark_hand_offs(ids uuid[], marks json) returns integer[]
      language sql as 'select array(select generate_series(1, cardinality(ids)))'`,
  });
  expect(gaveUp).toBeUndefined();
  expect(verdict.duplicated).toContainEqual(expect.stringMatching(/: 2 copies$/));
});

/** A relay was killed at 1 s. It had handed over the mails to Ana and Ben, and had only claimed the one to Cai. */
function soundEvidence() {
  const inDoubt = { state: "unconfirmed", cause: "relay_lost", since: 3000 };
  const messages = Object.entries({ ana: inDoubt, ben: inDoubt, cai: { state: "sent" } }).map(([name, fields]) => ({
    ...fields,
    id: `id-${name}`,
    channel: "email",
    recipients: [name],
    fates: [fields.state],
  }));
  return {
    leaseMs: 2000,
    connections: { email: 2 },
    messages,
    acknowledged: messages.map(({ id, recipients }) => ({ id, recipients })),
    copies: ["ana", "ben", "cai"].map((address, connection) => ({ address, connection })),
    kills: [{ pid: 7, at: 1000, roundStart: 0, alone: true }],
    recoveries: messages.map(({ id, state }) => ({ id, pid: 7, at: 3000, state: state === "sent" ? "queued" : state })),
    offers: new Map([["cai", [900, 8000]]]),
    posts: [{ at: 4000, embeds: [{ title: "Alarm: 2 unconfirmed messages", description: "id-ben" }] }],
  };
}

test("the judge passes sound evidence", () => {
  expect(judge(soundEvidence()).verdict).toEqual(clean);
});

test.for([
  ["a second copy", "duplicated", ({ copies }) => copies.push(copies[2])],
  ["a draft that vanished", "lost", ({ acknowledged }) => acknowledged.push({ id: "id-dev", recipients: ["dev"] })],
  ["a message in flight", "lost", ({ messages }) => Object.assign(messages[2], { state: "sending" })],
  ["sent with no copy", "untrue", ({ copies }) => copies.pop()],
  ["a copy of a dead letter", "untrue", ({ messages }) => Object.assign(messages[2], { fates: ["dead"] })],
  ["a copy that nobody drafted", "untrue", ({ copies }) => copies.push({ address: "dev" })],
  ["more doubt than connections", "tooMuchDoubt", ({ connections }) => Object.assign(connections, { email: 1 })],
  ["two doubts on one connection", "tooMuchDoubt", ({ copies }) => Object.assign(copies[1], { connection: 0 })],
  ["work that resumed late", "slowToResume", ({ offers }) => offers.set("cai", [900, 8001])],
  ["work that never resumed", "slowToResume", ({ offers }) => offers.set("cai", [900])],
  ["no alarm", "unannounced", ({ posts }) => posts.pop()],
  ["an alarm that came too early", "unannounced", ({ posts }) => Object.assign(posts[0], { at: 2999 })],
  [
    "an alarm that counts too few",
    "unannounced",
    ({ posts }) => Object.assign(posts[0].embeds[0], { title: "Alarm: 1 unconfirmed message" }),
  ],
])("the judge reports %s", ([, finding, spoil]) => {
  const evidence = soundEvidence();
  spoil(evidence);
  expect(judge(evidence).verdict).toEqual({ ...clean, [finding]: [expect.any(String)] });
});
