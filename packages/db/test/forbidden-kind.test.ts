import { readFacts } from "@outbox/db";
import { liftDecisions, lockDecision } from "@outbox/db/ledger";
import { expect, test } from "vitest";
import { guardedOutbox } from "./guarded.ts";

test("a decision blocks its kind, even undeclared or already waiting, until a release or a lift", async () => {
  const { sql, operator, offer, verdict, review, deliver, get } = await guardedOutbox();
  const waiting = await offer({ kind: "promo" });
  await lockDecision(sql, operator, { subject: "no-promos", reason: "People complained.", kinds: ["promo"] });

  const refusal = await offer({ kind: " Promo " });
  expect(refusal.details.reason.code).toBe("forbidden_kind");
  expect(refusal.message).toMatch(/no-promos.*People complained/);
  expect(await verdict({ kind: "promo", hold: true })).toBe("forbidden_kind");
  const other = await offer({ kind: "refund" });
  await review(refusal.details.id, "approve");
  expect((await deliver()).sort()).toEqual([refusal.details.id, other.id].sort());
  expect(await get(waiting.id)).toMatchObject({ state: "blocked", reason: { code: "forbidden_kind" } });
  expect((await readFacts(sql)).ledger.refusals).toMatchObject([
    { subject: "no-promos", times: { length: 2 }, last: { by: "agent:bot", target: "a message of kind promo" } },
  ]);

  await liftDecisions(sql, operator, { subject: "no-promos" });
  expect(await verdict({ kind: "promo" })).toBe("queued");
});
