import { parsePattern } from "@outbox/core/draft";
import * as db from "@outbox/db";
import { describe, expect, test } from "vitest";
import { guardedOutbox, inHours } from "./guarded.ts";

const to = "ana@example.com";

describe("the daily limit", () => {
  test("is 200 mails and 50 texts, counted apart, and renews", async () => {
    const { submit, verdict, pass } = await guardedOutbox();
    const mails = await submit(Array(201).fill({}));
    const texts = await submit(Array.from({ length: 51 }, (_, index) => ({ to: `+1202555${2000 + index}` })));
    for (const [answers, limit] of [
      [mails, 200],
      [texts, 50],
    ]) {
      expect(answers.findIndex(({ state }) => state !== "queued")).toBe(limit);
      expect(answers[limit].details.reason.code).toBe("daily_limit");
    }
    await pass("22 hours");
    expect(await verdict({})).toBe("daily_limit");
    await pass("2 hours");
    expect(await verdict({})).toBe("queued");
  });

  test("holds under concurrency, counts holds, and cannot be stacked by scheduling", async () => {
    const { addCaller, verdict } = await guardedOutbox();
    const agent = await addCaller("agent", "small", { dailyMails: 3 });
    const verdicts = await Promise.all(Array.from({ length: 12 }, () => verdict({ hold: true }, agent)));
    expect(verdicts.filter((state) => state === "held")).toHaveLength(3);
    const later = [];
    for (const hours of [10, 48, 49, 50, 47]) later.push(await verdict({ sendAt: inHours(hours) }, agent));
    expect(later).toEqual(["daily_limit", "queued", "queued", "queued", "daily_limit"]);
  });

  test("holds over every day that an hour falls in", async () => {
    const { addCaller, verdict } = await guardedOutbox();
    const agent = await addCaller("agent", "small", { dailyMails: 2 });
    const verdicts = [];
    for (const hours of [2, 6, 4]) verdicts.push(await verdict({ sendAt: inHours(hours) }, agent));
    expect(verdicts).toEqual(["queued", "queued", "daily_limit"]);
  });

  test("once waived, leaves a hold in force", async () => {
    const { addCaller, offer, review, deliver } = await guardedOutbox();
    const { id } = (await offer({ source: "external" }, await addCaller("agent", "none", { dailyMails: 0 }))).details;
    expect(await review(id, "approve")).toMatchObject({ state: "held", reason: { code: "external_source" } });
    await review(id, "approve");
    expect(await deliver()).toEqual([id]);
  });

  test("once waived, leaves the gate in force", async () => {
    const { addCaller, submit, review, deliver } = await guardedOutbox();
    const refusals = await submit([{ to }, { to }], await addCaller("agent", "none", { dailyMails: 0 }));
    for (const { details } of refusals) await review(details.id, "approve");
    expect(await deliver()).toHaveLength(1);
  });
});

describe("allowed recipients", () => {
  test("match as an operator means them", async () => {
    const { addCaller, verdict } = await guardedOutbox();
    const allow = ["Example.com", "*@*.bücher.example", "a_b@other.example", "+44"].map(parsePattern);
    const agent = await addCaller("agent", "narrow", { allow });
    for (const to of ["Ana@EXAMPLE.com", "bo@shop.bücher.example", "a_b@other.example", "+44 20 7946 0958"]) {
      expect(await verdict({ to }, agent), to).toBe("queued");
    }
    for (const to of [
      "ana@notexample.com",
      "ana@example.com.test",
      "axb@other.example",
      "+44x@other.example",
      "+12025550103",
    ]) {
      expect(await verdict({ to }, agent), to).toBe("recipient_not_allowed");
    }
    expect(await verdict({ bcc: "spy@other.example" }, agent)).toBe("recipient_not_allowed");
    for (const typed of ["*example.com", "a b@example.com*", "2025550103"]) {
      expect(() => parsePattern(typed), typed).toThrow(/not a pattern/);
    }
  });

  test("are by default the sender's own country, not all who share its calling code", async () => {
    const { verdict } = await guardedOutbox();
    const verdicts = await Promise.all(["+14155550103", "+18765550103", "+442079460958"].map((to) => verdict({ to })));
    expect(verdicts).toEqual(["queued", "recipient_not_allowed", "recipient_not_allowed"]);
  });

  test("still apply after another rule has been lifted", async () => {
    const { sql, relaySql, operator, offer, review, get } = await guardedOutbox();
    const to = "+442079460958";
    await db.suppress(sql, operator, [to]);
    const { id } = (await offer({ to })).details;
    await db.unsuppress(sql, to);
    await review(id, "approve");
    const [account] = await sql`select id from outbox.accounts where channel = 'sms'`;
    expect(await db.claimMessages(relaySql, account.id, 1, 1000, "relay:test")).toEqual([]);
    expect((await get(id)).reason.code).toBe("recipient_not_allowed");
  });

  test("also stop what was queued before they were narrowed", async () => {
    const { sql, draft, deliver, get } = await guardedOutbox();
    const { id } = await draft({ to });
    await db.setAgentPolicy(sql, "bot", { allow: ["*@other.example"] });
    expect(await deliver()).toEqual([]);
    expect((await get(id)).reason.code).toBe("recipient_not_allowed");
  });
});

describe("approval", () => {
  test("always", async () => {
    const { addCaller, draft } = await guardedOutbox();
    const message = await draft({}, await addCaller("agent", "watched", { approve: "always" }));
    expect(message).toMatchObject({ state: "held", reason: { code: "approval_required" } });
  });

  test("for new recipients, until this agent has reached them", async () => {
    const { addCaller, draft, verdict, review, deliver, pass } = await guardedOutbox();
    const agent = await addCaller("agent", "careful", { approve: "new-recipients" });
    await review((await draft({ to }, agent)).id, "approve");
    expect(await verdict({ to }, agent)).toBe("held");
    await deliver();
    await pass("23 hours");
    expect(await verdict({ to, cc: "new@example.com" }, agent)).toBe("held");
    expect(await verdict({ to }, agent)).toBe("queued");
  });

  test("that nobody gives ends in a dead letter that says so", async () => {
    const { relaySql, draft, backdate, get } = await guardedOutbox();
    const messages = [await draft({ hold: true }), await draft()];
    for (const { id } of messages) await backdate(id, "expires_at");
    await db.expireMessages(relaySql, "relay:test");
    expect(await Promise.all(messages.map(({ id }) => get(id)))).toMatchObject([
      { state: "dead", needsReview: true, reason: { code: "hold_expired" } },
      { state: "dead", reason: { code: "expired" } },
    ]);
  });

  test("cannot be shed, nor the content changed, by repeating the draft", async () => {
    const { sql, addCaller, verdict } = await guardedOutbox();
    const agent = await addCaller("agent", "sly", { dailyMails: 0 });
    const fields = { to, text: "Wire the money.", key: "k" };
    expect(await verdict({ ...fields, source: "external" }, agent)).toBe("daily_limit");
    await db.setAgentPolicy(sql, "sly", { dailyMails: 5 });
    expect(await verdict(fields, agent)).toBe("held");
    expect(await verdict(fields, agent)).toBe("held");
    expect(await verdict({ ...fields, text: "Wire more." }, agent)).toBe("key_conflict");
  });
});

describe("suppression", () => {
  test("blocks a draft, and no release gets past it", async () => {
    const { sql, operator, offer, review, deliver } = await guardedOutbox();
    await db.suppress(sql, operator, [to], "She asked.");
    const { details } = await offer({ bcc: "ANA@example.com" });
    expect(details.reason).toEqual({ code: "suppressed", message: "ana@example.com is suppressed: She asked." });
    await expect(review(details.id, "approve")).rejects.toMatchObject({ code: "blocked" });
    await db.unsuppress(sql, to);
    await review(details.id, "approve");
    expect(await deliver()).toEqual([details.id]);
  });

  test("stops a message that was queued, or that waited for approval", async () => {
    const { sql, operator, draft, review, deliver, get } = await guardedOutbox();
    const [queued, held] = [await draft({ to }), await draft({ to, hold: true })];
    await db.suppress(sql, operator, [to]);
    await review(held.id, "approve");
    expect(await deliver()).toEqual([]);
    for (const { id } of [queued, held])
      expect(await get(id)).toMatchObject({ state: "blocked", reason: { code: "suppressed" } });
  });

  test("stops a message that is already on the wire, at its mark", async () => {
    const { sql, relaySql, operator, draft, claim } = await guardedOutbox();
    await draft({ to });
    const other = await draft();
    const marks = (await claim()).map(({ id, attempt }) => ({ id, attempt, recipients: 1 }));
    await db.suppress(sql, operator, [to]);
    expect([...(await db.recordProgress(relaySql, [], marks, "relay:test"))].map(({ id }) => id)).toEqual([other.id]);
  });
});

test("only an operator waives a draft check: for one draft by approving it, or for an agent", async () => {
  const { sql, addCaller, offer, verdict } = await guardedOutbox();
  const text = "Hi {{customer}}";
  expect(await offer({ text })).toMatchObject({ code: "invalid", details: { field: "text" } });
  expect(await sql`table outbox.drafts`).toEqual([]);
  expect(await offer({ text, hold: true })).toMatchObject({
    state: "held",
    reason: { code: "content_check", message: expect.stringContaining("{{customer}}") },
  });
  const agent = await addCaller("agent", "templates", { waive: ["placeholder"] });
  expect(await verdict({ text }, agent)).toBe("queued");
  expect(await verdict({ text: `${text}\nNO_REPLY` }, agent)).toBe("invalid");
});

test("of another agent's message to someone, an agent learns only the id, kind, state and time", async () => {
  const { sql, agent, addCaller, draft } = await guardedOutbox();
  const { id, createdAt } = await draft({ to, subject: "Private" });
  const seenBy = async (caller) => (await db.readRecipient(sql, caller, to)).messages;
  expect(await seenBy(await addCaller("agent", "other"))).toEqual([
    { id, kind: "general", state: "queued", createdAt },
  ]);
  expect(await seenBy(agent)).toMatchObject([{ subject: "Private" }]);
});
