import * as db from "@outbox/db";
import { describe, expect, test } from "vitest";
import { open } from "../../../test/support/database.ts";
import { withRelayMoves } from "./relay-moves.ts";

async function claimed(fields = {}) {
  const outbox = await withRelayMoves();
  const { id } = await outbox.draft(fields);
  return { ...outbox, id, first: await outbox.claim() };
}

/** Handed over, lost, and queued again by an operator: the first attempt may still have delivered it. */
async function resentInDoubt(fields = {}) {
  const outbox = await claimed(fields);
  await outbox.mark(outbox.first);
  await outbox.loseLease(outbox.first);
  await outbox.review(outbox.id, "retry", { acceptDuplicate: true });
  return outbox;
}

describe("the mark", () => {
  test("needs the attempt's number", async () => {
    const { first, loseLease, claim, mark } = await claimed();
    await loseLease(first);
    const second = await claim();
    expect([await mark(first), await mark(second)]).toEqual([false, true]);
  });

  test("needs the state to be sending", async () => {
    const { first, loseLease, mark } = await claimed();
    await loseLease(first);
    expect(await mark(first)).toBe(false);
  });

  test.for([{}, { account: "default" }, { agent: "bot" }])("rechecks the pause (%o)", async (scope) => {
    const { sql, operator, first, mark, report, claim } = await claimed();
    await db.setPaused(sql, operator, true, scope);
    expect(await mark(first)).toBe(false);
    await report(first, "queued");
    expect(await claim()).toBeUndefined();
    await db.setPaused(sql, operator, false, scope);
    expect(await mark(await claim())).toBe(true);
  });

  test("rechecks revocation, and the message is then blocked until an operator releases it", async () => {
    const { sql, id, first, mark, report, claim, get, review } = await claimed();
    await db.revokeCaller(sql, "agent", "bot");
    expect(await mark(first)).toBe(false);
    await report(first, "queued");
    expect(await claim()).toBeUndefined();
    expect(await get(id)).toMatchObject({ state: "blocked", reason: { code: "agent_revoked" } });
    await review(id, "approve");
    expect(await mark(await claim())).toBe(true);
  });

  test("rechecks expiry", async () => {
    const { id, first, backdate, mark } = await claimed();
    await backdate(id, "expires_at");
    expect(await mark(first)).toBe(false);
  });

  test("loses to a cancel, and once set refuses one", async () => {
    const { id, first, review, mark, draft, claim } = await claimed();
    await review(id, "cancel");
    expect(await mark(first)).toBe(false);
    const other = await draft();
    await mark(await claim());
    await expect(review(other.id, "cancel")).rejects.toThrow(/too late/);
  });

  test("needs everyone on the wire to be without a copy", async () => {
    const { first, claim, report, mark } = await resentInDoubt({ to: ["ana@example.com", "ben@example.com"] });
    const second = await claim();
    await report(first, "sent", "retrying");
    expect(await mark(second)).toBe(false);
    await report(second, "queued", "queued");
    expect((await claim()).fates).toEqual(["sent", "sending"]);
  });

  test("is granted row by row within a shared commit", async () => {
    const { relaySql, first, loseLease, draft, claimMany } = await claimed();
    await loseLease(first);
    await draft();
    const marks = [first, ...(await claimMany(2)).filter(({ id }) => id !== first.id)].map(({ id, attempt }) => ({
      id,
      attempt,
      recipients: 1,
    }));
    expect([...(await db.recordProgress(relaySql, [], marks, "relay:test"))]).toEqual([marks[1]]);
  });
});

describe("recovery", () => {
  test("without a mark queues the message again, under a higher number and with no try lost", async () => {
    const { id, first, loseLease, claim, get } = await claimed();
    await loseLease(first);
    expect(await claim()).toMatchObject({ attempt: 2, failures: 0 });
    expect((await get(id)).attempts).toBe(0);
  });

  test("with a mark leaves it unconfirmed", async () => {
    const { id, first, mark, loseLease, claim, get } = await claimed();
    await mark(first);
    await loseLease(first);
    expect(await get(id)).toMatchObject({
      state: "unconfirmed",
      attempts: 1,
      reason: { code: "relay_lost" },
      needsReview: true,
    });
    expect(await claim()).toBeUndefined();
  });

  test("does not overtake a mark that is being committed", async () => {
    const { url, sql, id, first, backdate, state } = await claimed();
    await backdate(id, "lease_until");
    await open(url).begin(async (tx) => {
      await db.recordProgress(tx, [], [{ id, attempt: first.attempt, recipients: 1 }], "relay:test");
      expect(await db.recoverLeases(sql, "relay:other")).toBe(0);
    });
    await db.recoverLeases(sql, "relay:other");
    expect(await state(id)).toBe("unconfirmed");
  });

  test("spares a lease that its own attempt has renewed", async () => {
    const { relaySql, id, first, backdate, loseLease, claim } = await claimed();
    await loseLease(first);
    const second = await claim();
    const recoveredAfterRenewal = async (held) => {
      await backdate(id, "lease_until");
      await db.renewLeases(relaySql, [held], 60_000);
      return db.recoverLeases(relaySql, "relay:test");
    };
    expect([await recoveredAfterRenewal(second), await recoveredAfterRenewal(first)]).toEqual([0, 1]);
  });
});

test("an operator's retry renews the budget, and the attempt number still rises", async () => {
  const { id, first, report, claim, review } = await claimed();
  await report(first, "retrying");
  const second = await claim();
  expect(second).toMatchObject({ attempt: 2, failures: 1 });
  await report(second, "dead");
  await review(id, "retry");
  expect(await claim()).toMatchObject({ attempt: 3, failures: 0 });
});

test("not even the owner can lower the attempt number, or call a message sent without a receipt", async () => {
  const { sql, id } = await claimed();
  await expect(sql`update outbox.messages set attempt = 0 where id = ${id}`).rejects.toThrow(/only rises/);
  await expect(sql`update outbox.messages set fates = '{sent}' where id = ${id}`).rejects.toThrow(/no_receipt/);
});

describe("a failure", () => {
  test("of an earlier attempt does not disturb the current one", async () => {
    const { id, first, loseLease, claim, mark, report, state } = await claimed();
    await loseLease(first);
    await mark(await claim());
    await report(first, "retrying");
    expect(await state(id)).toBe("sending");
  });

  test("that is reported twice counts once", async () => {
    const { id, first, report, get } = await claimed();
    await report(first, "retrying");
    await report(first, "retrying");
    const { attempts, history } = await get(id);
    expect([attempts, history.map(({ event }) => event)]).toEqual([1, ["drafted", "claimed", "deferred"]]);
  });

  test("settles the doubt about its own attempt, unless an operator has closed the review", async () => {
    for (const [discard, expected] of [
      [false, "retrying"],
      [true, "unconfirmed"],
    ]) {
      const { id, first, mark, loseLease, review, report, state } = await claimed();
      await mark(first);
      await loseLease(first);
      if (discard) await review(id, "discard");
      await report(first, "retrying");
      expect(await state(id)).toBe(expected);
    }
  });
});

describe("a late acceptance", () => {
  test("wins over unconfirmed, and replaces an operator's word", async () => {
    const { id, first, mark, loseLease, review, report, get } = await claimed();
    await mark(first);
    await loseLease(first);
    expect((await review(id, "confirm")).receipt).toMatchObject({ provider: "operator", id: "operator:ana" });
    await report(first, "sent");
    expect(await get(id)).toMatchObject({ state: "sent", attempts: 1, receipt: { provider: "smtp" } });
  });

  test("wins over a resend that is queued, or waits for its next try", async () => {
    const queued = await resentInDoubt();
    const retrying = await resentInDoubt();
    await retrying.report(await retrying.claim(), "retrying");
    for (const { id, first, report, state, claim } of [queued, retrying]) {
      await report(first, "sent");
      expect([await state(id), await claim()]).toEqual(["sent", undefined]);
    }
  });

  test.for(["dead", "cancelled"])("wins over %s", async (ending) => {
    const { id, first, mark, report, review, state } = await claimed();
    await mark(first);
    await report(first, "dead");
    if (ending === "cancelled") await review(id, "discard");
    expect(await state(id)).toBe(ending);
    await report(first, "sent");
    expect(await state(id)).toBe("sent");
  });

  test("stops a resend that has not been handed over", async () => {
    const { id, first, claim, report, mark, state } = await resentInDoubt();
    const second = await claim();
    await report(first, "sent");
    expect(await mark(second)).toBe(false);
    await report(second, "queued");
    expect(await state(id)).toBe("sent");
  });
});

describe("while a marked attempt is unsettled, the message is unconfirmed again after", () => {
  test("a cancel", async () => {
    const { id, review } = await resentInDoubt();
    expect((await review(id, "cancel")).state).toBe("unconfirmed");
  });

  test("its expiry", async () => {
    const { id, expire, state } = await resentInDoubt();
    await expire({ id });
    expect(await state(id)).toBe("unconfirmed");
  });

  test("policy's refusal", async () => {
    const { sql, id, claim, state } = await resentInDoubt();
    await db.revokeCaller(sql, "agent", "bot");
    expect([await claim(), await state(id)]).toEqual([undefined, "unconfirmed"]);
  });

  test("a refusal", async () => {
    const { id, claim, report, state } = await resentInDoubt();
    await report(await claim(), "dead");
    expect(await state(id)).toBe("unconfirmed");
  });
});
