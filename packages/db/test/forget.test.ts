import { randomUUID } from "node:crypto";
import * as db from "@outbox/db";
import { copyIncidents } from "@outbox/db/incidents";
import { forget } from "@outbox/db/upkeep";
import { expect, test } from "vitest";
import { open } from "../../../test/support/database.ts";
import { placesHolding } from "../../../test/support/search.ts";
import { fillEveryState } from "./every-state.ts";
import { withRelayMoves } from "./relay-moves.ts";

const ana = "ana@example.com";
const enqueue = async ({ sql, url }, draft) => {
  const agentSql = open(await db.setAgentLogin(sql, url, "bot"));
  return (await agentSql`select outbox.enqueue(${JSON.stringify(draft)}::text::jsonb) as id`)[0].id;
};

test("no column of any table holds the address, name or content afterwards, whatever state the message was in", async () => {
  const outbox = await withRelayMoves();
  const { sql, relaySql, operator, draft, claim, state, get } = outbox;
  await enqueue(outbox, { to: ana, text: "Her diagnosis.", unknownField: 1 });
  await db.admitIntake(relaySql, "relay:test");
  const replied = await draft({ to: ana });
  const { attempt } = await claim();
  const receipt = { provider: "smtp", id: "<1@example.com>", response: "250 queued for <ANA@example.com>" };
  const report = { id: replied.id, attempt, event: "accepted", fates: ["sent"], reasons: [null], receipt };
  await db.recordProgress(relaySql, [{ ...report, tried: true, failed: false }], [], "relay:test");
  const quoting = await draft({ to: "ben@example.com", text: `Write to\n${ana}, or see /u?to=ana%40example.com` });
  await outbox.report(await claim(), "sent");
  const ids = await fillEveryState(outbox, (name) => ({
    to: "Ana Rivera <Ana@Example.com>",
    subject: "Her diagnosis",
    text: `Her diagnosis, ${name}.`,
    metadata: { customer: "Rivera" },
  }));
  await outbox.addCaller("agent", "narrow", { allow: [ana] });
  await db.setExempt(sql, operator, ana, true);
  await db.suppress(sql, operator, [ana], `${ana} asked to be left alone`);
  await db.setPaused(sql, operator, true, { agent: "narrow", note: `until ${ana} answers` });
  const incident = { id: "1", finding: { id: "dead:test", details: [`to ${ana}`] }, openedAt: new Date(), round: 0 };
  const watchdog = randomUUID();
  await copyIncidents(sql, watchdog, [incident]);

  await sql`select outbox_routines.store_mail_report(${Buffer.from(`Final-Recipient: rfc822; ${ana}`)}, null)`;
  await sql`insert into outbox.callbacks (message_id, attempt, account_id, signature, form) values (${ids.sent}, 1, 1, '', 'Body=diagnosis')`;
  await sql`insert into outbox.journal (author, project, line) values ('agent:bot', 'support', ${`Wrote to ${ana}.`})`;

  const traces = "ana(@|%40)example|rivera|diagnosis";
  const before = await placesHolding(sql, traces);
  expect(before).toEqual(
    expect.arrayContaining(["history.receipt", "history.reason", "intake.raw", "messages.reasons"]),
  );
  const foreseen = await forget(sql, ana, true);
  expect(await placesHolding(sql, traces)).toEqual(before);

  const done = await forget(sql, ana);
  expect(done).toEqual(foreseen);
  expect(done).toMatchObject({ messages: 14, erasedLater: [], suppressed: true });
  expect(done.kept).toEqual({});
  await copyIncidents(sql, watchdog, [{ ...incident, resolvedAt: new Date() }]);
  expect(await placesHolding(sql, traces)).toEqual([]);

  for (const [was, id] of Object.entries(ids)) {
    const stays = ["sent", "delivered", "bounced", "unconfirmed"].includes(was);
    expect(await get(id), was).toMatchObject({ state: stays ? was : "cancelled", needsReview: false });
  }
  expect((await get(replied.id)).receipt.response).toBe("250 queued for <(forgotten)>");
  expect((await get(quoting.id)).text).toBe("Write to\n(forgotten), or see /u?to=(forgotten)");
  expect(await state(quoting.id)).toBe("sent");
  expect(await claim()).toBeUndefined();
  await expect(draft({ to: ana })).rejects.toMatchObject({ details: { reason: { code: "suppressed" } } });
  await sql`select outbox_routines.suppress('(forgotten)', '{}', 'relay:test')`;
  expect(await db.listSuppressions(sql, 10)).toMatchObject([{ address: null }]);
  await expect(sql`update outbox.history set actor = 'x'`).rejects.toThrow(/append-only/);
});

test("a repeat is still a duplicate, with a key or without, and stores the address no second time", async () => {
  const { sql, draft, submit, claimMany, report } = await withRelayMoves();
  const drafts = [
    { to: ana, text: "One.", key: "refund-1" },
    { to: ana, text: "Two." },
  ];
  const ids = [(await draft(drafts[0])).id, (await draft(drafts[1])).id];
  for (const claimed of await claimMany(2)) await report(claimed, "sent");
  await forget(sql, ana);
  expect(await submit(drafts)).toMatchObject(ids.map((id) => ({ id, duplicate: true, state: "sent" })));
  expect(await placesHolding(sql, ana)).toEqual([]);
});

test("a key that holds the address still catches a repeat", async () => {
  const outbox = await withRelayMoves();
  const { sql, draft } = outbox;
  const [overHttp, overSql] = ["welcome", "goodbye"].map((text) => ({ to: ana, text, key: `${text}-${ana}` }));
  const [{ id }, stored] = [await draft(overHttp), await enqueue(outbox, overSql)];
  expect((await forget(sql, ana)).kept).toEqual({});
  expect(await draft(overHttp)).toMatchObject({ id, duplicate: true });
  expect(await enqueue(outbox, overSql)).toBe(stored);
  await expect(draft({ ...overHttp, text: "Other." })).rejects.toMatchObject({ code: "key_conflict" });
  expect(await placesHolding(sql, ana)).toEqual([]);
});

test("a mail goes on to its other recipients as written, without them, and is erased once it is sent", async () => {
  const { sql, draft, claim, mark, report, get } = await withRelayMoves();
  const text = `Dear all, ${ana} is leaving.`;
  const { id } = await draft({ to: [ana, "ben@example.com"], replyTo: ana, text });
  const stale = await claim();
  expect(await forget(sql, ana)).toMatchObject({ cancelled: [id], erasedLater: [id] });
  expect(await mark(stale)).toBe(false);

  const fresh = await claim();
  expect(fresh).toMatchObject({ fates: ["cancelled", "sending"], body: { text } });
  expect(fresh.envelope).toEqual({ to: [{ address: "ben@example.com" }], replyTo: [] });
  await report(fresh, null, "sent");
  expect(await get(id)).toMatchObject({ state: "sent", recipients: [{ address: "(forgotten)" }, { state: "sent" }] });
  expect(await placesHolding(sql, ana)).toEqual([]);
});

test("unsent mail to someone else that quotes the address is not altered, and is erased once it is sent", async () => {
  const { sql, draft, claim, report } = await withRelayMoves();
  const { id } = await draft({ text: `Ask ${ana}.`, replyTo: ana });
  expect(await forget(sql, ana)).toMatchObject({ messages: 0, cancelled: [], erasedLater: [id] });
  const claimed = await claim();
  expect(claimed.body.text).toBe(`Ask ${ana}.`);
  await report(claimed, "sent");
  expect(await placesHolding(sql, ana)).toEqual([]);
});

test("a mail that is in doubt for them cannot be resent to a blank", async () => {
  const { sql, draft, claim, reportAs, get, review } = await withRelayMoves();
  const { id } = await draft({ to: [ana, "ben@example.com"] });
  await reportAs(await claim(), "unconfirmed", ["unconfirmed", "retrying"]);
  await forget(sql, ana);
  expect(await get(id)).toMatchObject({
    needsReview: false,
    recipients: [{ state: "unconfirmed" }, { state: "cancelled" }],
  });
  await expect(review(id, "retry", { acceptDuplicate: true })).rejects.toThrow(/erased/);
});

test("nothing changes while a message to them is with the provider", async () => {
  const { sql, draft, claim, mark } = await withRelayMoves();
  await draft({ to: ana });
  const waiting = await draft({ to: ana, hold: true });
  await mark(await claim());
  await expect(forget(sql, ana)).rejects.toMatchObject({ code: "wrong_state" });
  expect(await sql`select state from outbox.messages where id = ${waiting.id}`).toEqual([{ state: "held" }]);
});

test("people whose addresses contain theirs are left alone", async () => {
  const outbox = await withRelayMoves();
  const others = ["joana@example.com", "mary-ana@example.com", "ana@example.com.au", "ana@example.community"];
  const ids = [];
  for (const to of others) ids.push((await outbox.draft({ to, text: `For ${to}.` })).id);
  ids.push(await enqueue(outbox, { to: "li.ana@example.com", text: "Hello." }));
  const before = await Promise.all(ids.map(outbox.get));
  await outbox.draft({ to: ana });
  expect(await forget(outbox.sql, ana)).toMatchObject({ messages: 1, erasedLater: [] });
  expect(await Promise.all(ids.map(outbox.get))).toEqual(before);
});

test.for([
  ["+12025550143", ["+1 (202) 555-0143", "(202) 555-0143", "202.555.0143", "%2B12025550143"], "+442025550143"],
  ["+447911123456", ["07911 123456", "0044 7911 123456", "+44 (0)7911 123456"], "+4479111234567"],
  ["zoë+a@xn--bcher-kva.example", ["ZOË+A@Bücher.example", "zoë%2ba%40xn--bcher-kva.example"], "zoëa@bücher.example"],
])("%s is found however it is written", async ([person, spellings, other]) => {
  const { sql, draft, review, get } = await withRelayMoves();
  const { id } = await draft({ metadata: { spellings, other } });
  await review(id, "cancel");
  await forget(sql, person);
  expect((await get(id)).metadata).toEqual({ spellings: spellings.map(() => "(forgotten)"), other });
});

test("no service's login can forget", async () => {
  const outbox = await withRelayMoves();
  for (const service of db.services) {
    await expect(forget(open(await outbox.login(service)), ana)).rejects.toThrow(/permission denied/);
  }
});
