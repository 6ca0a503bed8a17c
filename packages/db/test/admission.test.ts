import * as db from "@outbox/db";
import { expect, test } from "vitest";
import { outboxDatabase } from "../../../test/support/database.ts";
import { withRelayMoves } from "./relay-moves.ts";

const refund = { to: "ana@example.com", subject: "Refund", text: "It is on its way." };

test("a key gives one message, and refuses other content", async () => {
  const { draft } = await withRelayMoves();
  const first = await draft({ ...refund, key: "refund-1" });
  expect(first).toMatchObject({ state: "queued", duplicate: false, attempts: 0, reason: null, receipt: null });
  expect(await draft({ ...refund, key: "refund-1", metadata: { try: 2 } })).toMatchObject({
    id: first.id,
    duplicate: true,
  });
  await expect(draft({ ...refund, key: "refund-1", text: "Other." })).rejects.toMatchObject({
    code: "key_conflict",
    details: { id: first.id, field: "key" },
  });
});

test("keys belong to their agent", async () => {
  const { draft, addCaller } = await withRelayMoves();
  const first = await draft({ key: "k" });
  expect((await draft({ key: "k" }, await addCaller("agent", "other"))).id).not.toBe(first.id);
});

test.for([{ key: "k" }, {}])("concurrent repeats make one message (%o)", async (key) => {
  const { draft } = await withRelayMoves();
  const answers = await Promise.all(Array.from({ length: 20 }, () => draft({ ...refund, ...key })));
  expect(new Set(answers.map(({ id }) => id)).size).toBe(1);
  expect(answers.filter(({ duplicate }) => !duplicate)).toHaveLength(1);
});

test("without a key, the same content is the same message for 22 hours, unless it ended with no copy", async () => {
  const { sql, draft, claim, report } = await withRelayMoves();
  const dead = await draft(refund);
  await report(await claim(), "dead");
  const sent = await draft(refund);
  expect(sent.id).not.toBe(dead.id);
  await report(await claim(), "sent");
  expect(await draft(refund)).toMatchObject({ id: sent.id, state: "sent", duplicate: true });
  await sql`update outbox.drafts set created_at = now() - interval '22 hours 1 second'`;
  expect((await draft(refund)).duplicate).toBe(false);
});

test("a draft for a channel or account that no relay has is refused, and nothing is stored", async () => {
  const { sql, draft, account } = await outboxDatabase();
  await expect(draft()).rejects.toMatchObject({
    code: "no_account",
    details: { field: "channel", fix: expect.stringContaining("SMTP_URL") },
  });
  await account({ name: "billing" });
  await account({ name: "news" });
  await expect(draft({ to: "+12025550103" })).rejects.toMatchObject({
    code: "no_account",
    details: { field: "channel" },
  });
  for (const fields of [{}, { account: "sales" }]) {
    await expect(draft(fields)).rejects.toMatchObject({
      details: { field: "account", fix: "Set account to one of: billing, news." },
    });
  }
  expect(await sql`table outbox.drafts`).toEqual([]);
  await db.retireAccount(sql, "email", "news");
  expect((await draft()).account).toBe("billing");
});

test("expiry counts from when a message is due, and may not be past", async () => {
  const { draft, account } = await withRelayMoves();
  await account({ channel: "sms" });
  const sendAt = "2100-01-01T00:00:00.000Z";
  expect(await draft({ sendAt })).toMatchObject({ dueAt: sendAt, expiresAt: "2100-01-04T00:00:00.000Z" });
  expect((await draft({ sendAt, to: "+12025550103" })).expiresAt).toBe("2100-01-01T12:00:00.000Z");
  await expect(draft({ expiresAt: "2020-01-01T00:00:00Z" })).rejects.toMatchObject({ details: { field: "expiresAt" } });
});

test.for([{ hold: true }, { source: "external" }])("%o waits for approval", async (fields) => {
  const { draft, claim, review } = await withRelayMoves();
  const { id, state } = await draft(fields);
  expect(state).toBe("held");
  expect(await claim()).toBeUndefined();
  await review(id, "approve");
  expect(await claim()).toMatchObject({ id });
});
