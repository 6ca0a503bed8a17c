import * as db from "@outbox/db";
import { expect, test } from "vitest";
import { withRelayMoves } from "./relay-moves.ts";

const three = { to: ["ana@example.com", "gone@example.com", "later@example.com"] };
const fates = (message) => message.recipients.map(({ state }) => state);

test("two operators who retry at once cause one retry", async () => {
  const { draft, claim, report, review } = await withRelayMoves();
  const { id } = await draft();
  await report(await claim(), "dead");
  const results = await Promise.allSettled([review(id, "retry"), review(id, "retry")]);
  expect(results.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
});

test("an expired message is dead, and a retry renews it", async () => {
  const { draft, expire, get, review, claim } = await withRelayMoves();
  const { id } = await draft();
  await expire({ id });
  expect(await get(id)).toMatchObject({ state: "dead", reason: { code: "expired" } });
  await review(id, "retry");
  expect((await claim()).lifetimeMs).toBeGreaterThan(71 * 3_600_000);
});

test("an unconfirmed message is resent only by someone who accepts a duplicate", async () => {
  const { draft, claim, mark, report, review } = await withRelayMoves();
  const { id } = await draft();
  const first = await claim();
  await mark(first);
  await report(first, "unconfirmed");
  await expect(review(id, "retry")).rejects.toMatchObject({ code: "may_duplicate" });
  expect((await review(id, "retry", { acceptDuplicate: true })).state).toBe("queued");
});

test("discard cancels a dead message, and only closes the review of an unconfirmed one", async () => {
  const { draft, claim, report, review } = await withRelayMoves();
  for (const [fate, after] of [
    ["dead", "cancelled"],
    ["unconfirmed", "unconfirmed"],
  ]) {
    const { id } = await draft();
    await report(await claim(), fate);
    expect(await review(id, "discard", { note: "Wrong person." })).toMatchObject({ state: after, needsReview: false });
    await expect(review(id, "discard")).rejects.toMatchObject({ code: "wrong_state" });
  }
});

test.for(["retry", "approve", "confirm", "discard", "cancel"])(
  "%s does not apply to a sent message",
  async (action) => {
    const { draft, claim, report, review } = await withRelayMoves();
    const { id } = await draft();
    await report(await claim(), "sent");
    await expect(review(id, action, { acceptDuplicate: true })).rejects.toMatchObject({ code: "wrong_state" });
  },
);

test("each recipient has a fate, and a retry goes only to those who have no copy", async () => {
  const { sql, operator, draft, claim, report, get, review } = await withRelayMoves();
  const { id } = await draft(three);
  await report(await claim(), "sent", "dead", "retrying");
  expect(await get(id)).toMatchObject({ state: "retrying", needsReview: true });
  expect((await db.listMessages(sql, operator, { review: true })).messages).toMatchObject([{ id }]);

  const second = await claim();
  expect(second.fates).toEqual(["sent", "dead", "sending"]);
  await report(second, null, null, "sent");
  expect(await get(id)).toMatchObject({ state: "dead", reason: { code: "test" }, receipt: { provider: "smtp" } });
  expect(fates(await review(id, "retry"))).toEqual(["sent", "queued", "sent"]);
});

test("a message that someone has a copy of never reads as cancelled", async () => {
  const { draft, claim, report, review } = await withRelayMoves();
  const { id } = await draft(three);
  await report(await claim(), "sent", "dead", "dead");
  const discarded = await review(id, "discard");
  expect([discarded.state, fates(discarded)]).toEqual(["sent", ["sent", "cancelled", "cancelled"]]);
});

test("the history says who did what", async () => {
  const { draft, claim, report, review, get } = await withRelayMoves();
  const { id } = await draft();
  await report(await claim(), "dead");
  await review(id, "retry", { note: "Mailbox restored." });
  await report(await claim(), "sent");
  const { history } = await get(id);
  expect(history.map(({ actor, event, state }) => `${actor} ${event} ${state}`)).toEqual([
    "agent:bot drafted queued",
    "relay:test claimed sending",
    "relay:test refused dead",
    "operator:ana retried queued",
    "relay:test claimed sending",
    "relay:test accepted sent",
  ]);
  expect(history[3].reason.message).toBe("Mailbox restored.");
  expect(history[5].receipt.response).toBe("250 ok");
});
