import { expect, test } from "vitest";
import { guardedOutbox } from "./guarded.ts";

test("a decision blocks its kind, declared or not, until an operator releases the message", async () => {
  const { sql, offer, verdict, review, deliver } = await guardedOutbox();
  await sql`
    insert into outbox.decisions (subject, reason, forbids, kinds, tombstone, actor)
    values ('no-promos', 'People complained.', '{}', '{promo}', false, 'operator:ana')`;

  const refusal = await offer({ kind: " Promo " });
  expect(refusal.details.reason.code).toBe("forbidden_kind");
  expect(refusal.message).toMatch(/no-promos.*People complained/);
  expect(await verdict({ kind: "promo", hold: true })).toBe("forbidden_kind");
  const other = await offer({ kind: "refund" });
  await review(refusal.details.id, "approve");
  expect((await deliver()).sort()).toEqual([refusal.details.id, other.id].sort());
});
