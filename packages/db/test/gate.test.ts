import { parseDraft } from "@outbox/core/draft";
import * as db from "@outbox/db";
import fc from "fast-check";
import { expect, test } from "vitest";
import { open } from "../../../test/support/database.ts";
import { guardedOutbox, inHours } from "./guarded.ts";

const to = "ana@example.com";

test("a second message is kept but blocked, and the answer names the first, the reopening and the remedy", async () => {
  const { draft, offer, addCaller, get, pass, verdict } = await guardedOutbox();
  const first = await draft({ to, kind: "apology" });
  const refusal = await offer({ to: "Ana <ANA@example.com>", kind: "sorry" }, await addCaller("agent", "other"));
  const reopensAt = new Date(Date.parse(first.createdAt) + 22 * 3_600_000).toISOString();
  expect(refusal).toMatchObject({ code: "blocked", details: { earlier: first.id, reopensAt } });
  expect(refusal.message).toMatch(new RegExp(`^Not sent: .*${first.id}.*${reopensAt}`));
  expect(refusal.details.fix).toContain("outbox gate set");
  expect(await get(refusal.details.id)).toMatchObject({ state: "blocked", reason: { code: "rate_gate" } });
  await pass("21 hours 59 minutes");
  expect(await verdict({ to })).toBe("rate_gate");
  await pass("2 minutes");
  expect(await verdict({ to })).toBe("queued");
});

test("cc and bcc count, in any script's case", async () => {
  const { verdict } = await guardedOutbox();
  expect(await verdict({ cc: to, bcc: "Élodie@example.com" })).toBe("queued");
  expect(await verdict({ to })).toBe("rate_gate");
  expect(await verdict({ cc: "élodie@example.com" })).toBe("rate_gate");
});

test("the gate is atomic, across connections and within a batch", async () => {
  const { verdict, submit } = await guardedOutbox();
  const apart = await Promise.all(Array.from({ length: 24 }, () => verdict({ to })));
  expect(apart.filter((state) => state === "queued")).toHaveLength(1);
  const together = await submit([{ to: "bo@example.com" }, {}, { bcc: "BO@example.com" }, {}]);
  expect(together.map((answer) => answer.state ?? answer.code)).toEqual(["queued", "queued", "blocked", "queued"]);
});

test("the gate holds in a database whose default isolation is stricter", async () => {
  const { sql, url, agent } = await guardedOutbox();
  await sql.unsafe(`alter database ${sql.options.database} set default_transaction_isolation = 'repeatable read'`);
  const admit = (connection, text) => db.admit(connection, [db.toSubmission(agent.id, parseDraft({ to, text }))]);
  const direct = open(url, { direct: true });
  const answers = await Promise.all(Array.from({ length: 12 }, (_, index) => admit(direct, `Sorry ${index}.`)));
  expect(answers.flat().filter(({ state }) => state === "queued")).toHaveLength(1);
  await expect(admit(open(url), "Sorry.")).rejects.toThrow(/read committed/);
});

test("a repeat in another case is the same message", async () => {
  const { draft } = await guardedOutbox();
  const fields = { text: "Hello.", key: "k" };
  const { id } = await draft({ ...fields, to });
  expect(await draft({ ...fields, to: " Ana@Example.COM " })).toMatchObject({ id, duplicate: true });
});

test("declared kinds count apart, up to five a day in all", async () => {
  const { sql, verdict } = await guardedOutbox();
  const kinds = ["a", "b", "c", "d", "e", "f"];
  for (const kind of kinds) await db.setKind(sql, kind, {});
  const verdicts = [];
  for (const kind of ["a", ...kinds]) verdicts.push(await verdict({ to, kind }));
  expect(verdicts).toEqual(["queued", "rate_gate", "queued", "queued", "queued", "queued", "rate_gate"]);
});

test("replies and login codes pass for agents that are granted them, outside the overall cap", async () => {
  const { addCaller, submit, offer, verdict } = await guardedOutbox();
  const support = await addCaller("agent", "support", { kinds: ["reply", "otp"] });
  const reply = { to, kind: "reply", inReplyTo: "<question@example.com>" };
  const states = async (count, fields) => (await submit(Array(count).fill(fields), support)).map(({ state }) => state);
  expect(await states(11, reply)).toEqual([...Array(10).fill("queued"), undefined]);
  expect(await states(6, { to, kind: "otp" })).toEqual([...Array(5).fill("queued"), undefined]);
  expect(await verdict({ to })).toBe("queued");
  expect((await offer(reply)).details.fix).toContain("outbox agent set bot --kind reply");
  expect((await offer({ to, kind: "reply" }, support)).details.fix).toContain("inReplyTo");
});

test("a login code is urgent, short-lived, and erased once it is sent", async () => {
  const { sql, addCaller, draft, deliver, get } = await guardedOutbox();
  const login = await addCaller("agent", "login", { kinds: ["otp"] });
  const fields = { to, kind: "otp", subject: "Code 918273", text: "Your code is 918273.", key: "k" };
  const { id, priority, dueAt, expiresAt } = await draft(fields, login);
  expect([priority, Date.parse(expiresAt) - Date.parse(dueAt)]).toEqual(["high", 600_000]);
  await deliver();
  expect((await get(id)).state).toBe("sent");
  expect(await sql`select from outbox.drafts where envelope::text || body::text like '%918273%'`).toHaveLength(0);
  expect(await draft(fields, login)).toMatchObject({ id, duplicate: true });
});

test("an exempt person gets everything, but does not carry a cc through", async () => {
  const { sql, verdict } = await guardedOutbox();
  await db.exemptOperator(sql, "old@example.com");
  await db.exemptOperator(sql, "owner@example.com");
  for (let count = 0; count < 7; count += 1) expect(await verdict({ to: "Owner@example.com" })).toBe("queued");
  expect(await verdict({ to: "owner@example.com", cc: to })).toBe("queued");
  expect(await verdict({ to: "owner@example.com", cc: to })).toBe("rate_gate");
  expect((await db.readGate(sql)).exempt).toEqual(["owner@example.com"]);
});

test.for([
  ["dead", "queued"],
  ["unconfirmed", "rate_gate"],
  ["sent", "rate_gate"],
])("after a message ends %s, the next is %s", async ([fate, next]) => {
  const { draft, deliver, verdict } = await guardedOutbox();
  await draft({ to });
  await deliver(fate);
  expect(await verdict({ to })).toBe(next);
});

test.for([{ key: "k" }, {}])("repeating a blocked draft tries the gate again on the same message (%o)", async (key) => {
  const { draft, offer, review } = await guardedOutbox();
  const first = await draft({ to });
  const second = { to, text: "Sorry.", ...key };
  const { id } = (await offer(second)).details;
  expect(await offer(second)).toMatchObject({ code: "blocked", details: { id, earlier: first.id } });
  await review(first.id, "cancel");
  expect(await offer(second)).toMatchObject({ id, state: "queued" });
});

test("an operator's release sends a blocked message, and the one that blocked it still goes", async () => {
  const { draft, offer, review, deliver, pass } = await guardedOutbox();
  const first = await draft({ to });
  const { id } = (await offer({ to })).details;
  await review(id, "approve");
  await pass("2 hours");
  expect((await deliver()).sort()).toEqual([first.id, id]);
});

test.for([
  ["held", () => ({ hold: true }), (outbox, id) => outbox.review(id, "approve")],
  ["scheduled", () => ({ sendAt: inHours(1) }), (outbox) => outbox.pass("10 minutes")],
])("twelve %s apologies meet the gate when due, and one goes", async ([, fields, makeDue]) => {
  const outbox = await guardedOutbox();
  const drafts = await outbox.submit(Array(12).fill({ to, ...fields() }));
  for (const { id } of drafts) await makeDue(outbox, id);
  expect(await outbox.deliver()).toHaveLength(1);
  const states = await Promise.all(drafts.map(({ id }) => outbox.state(id)));
  expect(states.sort()).toEqual([...Array(11).fill("blocked"), "sent"]);
});

test("retrying many dead letters to one person sends one", async () => {
  const { draft, deliver, review } = await guardedOutbox();
  const ids = [];
  for (let count = 0; count < 3; count += 1) {
    ids.push((await draft({ to })).id);
    await deliver("dead");
  }
  for (const id of ids) await review(id, "retry");
  expect(await deliver()).toHaveLength(1);
});

test("a backlog of daily messages does not burst through when the relay returns", async () => {
  const { draft, pass, deliver } = await guardedOutbox();
  let latest;
  for (let day = 0; day < 3; day += 1) {
    await pass("23 hours");
    latest = await draft({ to });
  }
  expect(await deliver()).toEqual([latest.id]);
});

test("a batch is answered as its drafts would be one by one", async () => {
  const [single, batched] = [await guardedOutbox(), await guardedOutbox()];
  const draft = fc.record({
    to: fc.integer({ min: 0, max: 5 }),
    cc: fc.option(fc.integer({ min: 0, max: 5 }), { freq: 2 }),
    text: fc.constantFrom("One.", "Two.", "Hi {{name}}"),
    key: fc.option(fc.constantFrom("a", "b"), { freq: 2 }),
    kind: fc.constantFrom("general", "pair"),
    hold: fc.boolean(),
  });
  let run = 0;
  const answers = async ({ sql, addCaller, submit }, batches) => {
    await db.setKind(sql, "pair", { limit: 2 });
    const agent = await addCaller("agent", `run-${run}`, { dailyMails: 6 });
    const all = [];
    for (const batch of batches) all.push(...(await submit(batch, agent)));
    return all.map((answer) => [answer.state ?? answer.details.reason?.code ?? answer.code, answer.duplicate]);
  };
  const property = fc.asyncProperty(fc.array(draft, { minLength: 8, maxLength: 16 }), async (shapes) => {
    run += 1;
    const address = (person) => (person === null ? null : `p${person}.${run}@example.com`);
    const drafts = shapes.map((shape) => ({ ...shape, to: address(shape.to), cc: address(shape.cc) }));
    expect(await answers(batched, [drafts])).toEqual(
      await answers(
        single,
        drafts.map((one) => [one]),
      ),
    );
  });
  await fc.assert(property, { seed: 4, numRuns: 25 });
});
