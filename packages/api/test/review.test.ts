import { expireMessages, listMessages, readFacts } from "@outbox/db";
import { describe, expect, test } from "vitest";
import { runningApi } from "../../../test/support/api.ts";
import { open } from "../../../test/support/database.ts";
import { settled, several } from "../../../test/support/review.ts";
import { bulkResultSchema, reviewGroupSchema } from "../src/review-schemas.ts";

async function desk(options) {
  const api = await runningApi(options);
  const ask = async (path) => (await api.request(api.operator, "GET", path)).body;
  const act = (path, body, by = api.operator) => api.request(by, "POST", path, body);
  const bulk = async (action, body, by) =>
    bulkResultSchema.strict().parse((await act(`/v1/review/${action}`, body, by)).body);
  return { ...api, ask, act, bulk, states: (ids) => Promise.all(ids.map(api.state)) };
}

describe("bulk review", () => {
  test("groups by cause, and a group's criteria pick exactly its members", async () => {
    const api = await desk();
    const refused = await settled(api, several(3), "dead");
    const full = await settled(api, several(1), "dead", "mailbox_full");
    await settled(api, several(1), "unconfirmed");
    await api.draft({ hold: true });

    const { groups } = await api.ask("/v1/review");
    expect(groups.map((group) => reviewGroupSchema.strict().parse(group))).toMatchObject([
      { state: "unconfirmed", code: "no_answer", count: 1 },
      { state: "dead", code: "recipient_refused", count: 3, agents: ["bot"], reply: "550 5.1.1 No such user here" },
      { state: "dead", code: "mailbox_full", count: 1 },
      { state: "held", code: "hold_requested", count: 1 },
    ]);
    const { messages } = await api.ask("/v1/messages?review=true&state=dead&code=recipient_refused");
    expect(messages.map(({ id }) => id)).toEqual(refused.toReversed());
    expect((await api.bulk("discard", { state: "dead", code: "recipient_refused" })).count).toBe(3);
    expect(await api.states([...refused, ...full])).toEqual(["cancelled", "cancelled", "cancelled", "dead"]);
  });

  test("a dry run changes nothing, and what arrives after it is left alone", async () => {
    const api = await desk();
    const counted = await settled(api, several(2), "dead");
    const { countedAt, count, sample } = await api.bulk("retry", { all: true, dryRun: true });
    expect([count, sample.length, await api.states(counted)]).toEqual([2, 2, ["dead", "dead"]]);

    const late = await settled(api, several(1), "dead");
    const result = await api.bulk("retry", { all: true, countedAt, note: "DNS is mended." });
    expect(result).toMatchObject({ count: 2, skipped: [{ why: expect.stringContaining("Changed"), count: 1 }] });
    expect(await api.states([...counted, ...late])).toEqual(["queued", "queued", "dead"]);
    expect((await api.get(counted[0])).history.at(-1)).toMatchObject({
      actor: "operator:ana",
      event: "retried",
      reason: { message: "DNS is mended." },
    });
  });

  test("never retries an unconfirmed message, however it is asked", async () => {
    const api = await desk();
    const ids = [
      ...(await settled(api, several(1), "unconfirmed")),
      ...(await settled(api, [{ to: ["a@example.com", "b@example.com"] }], ["dead", "unconfirmed"])),
    ];
    for (const choice of [{ all: true }, { ids }, { state: "unconfirmed" }, { code: "no_answer" }]) {
      expect(await api.bulk("retry", choice)).toMatchObject({ count: 0, skipped: [{ count: 2 }] });
    }
    expect((await api.act("/v1/review/retry", { ids, acceptDuplicate: true })).status).toBe(422);
    expect(
      await api.sql`select * from outbox_routines.review_many(${ids}::uuid[], 'retry', 'test', null, now())`,
    ).toEqual([]);
    expect(await api.states(ids)).toEqual(["unconfirmed", "unconfirmed"]);
  });

  test("a broad retry does not stand in for an approval", async () => {
    const api = await desk();
    const [held, queued] = await api.submit([{ hold: true }, {}]);
    for (const { id } of [held, queued]) await api.backdate(id, "expires_at");
    await expireMessages(api.sql, "relay:test");
    const ids = [held.id];
    expect(await api.bulk("retry", { state: "dead" })).toMatchObject({ count: 1, skipped: [{ count: 1 }] });
    expect((await api.bulk("retry", { ids })).count).toBe(1);
  });

  test("two operators who act at once release each message once", async () => {
    const api = await desk();
    const ids = await settled(api, several(40), "dead");
    const other = await api.addCaller("operator", "bo");
    const results = await Promise.all([api.bulk("retry", { ids }), api.bulk("retry", { all: true }, other)]);
    expect(results[0].count + results[1].count).toBe(40);
    expect(await api.sql`select from outbox.history where event = 'retried'`).toHaveLength(40);
  });

  test("a message that a guard refuses does not hold up the others", async () => {
    const api = await desk();
    const ids = await settled(api, several(7), "dead");
    await api.sql.unsafe(`
      create function outbox.guard() returns trigger language plpgsql as $$
      begin perform outbox_routines.refuse('blocked', 'Not this one.', 'Leave it.'); end $$;
      create trigger guard before update of released_at on outbox.messages for each row
        when (new.id in ('${ids[1]}', '${ids[5]}')) execute function outbox.guard()`);
    expect(await api.bulk("retry", { all: true })).toMatchObject({
      count: 5,
      skipped: [{ why: "Not this one.", count: 2 }],
    });
    expect((await api.states(ids)).join()).toBe("queued,dead,queued,queued,queued,dead,queued");
  });

  test("approves, confirms and cancels by filter, for operators only, and never by an empty one", async () => {
    const api = await desk();
    const [doubted] = await settled(api, several(1), "unconfirmed");
    const other = await api.addCaller("agent", "other");
    const [mine, theirs] = [await api.draft({ hold: true }), await api.draft({ hold: true }, other)];
    for (const body of [{}, { dryRun: true }, { all: false }, { agent: "", state: "held" }, { ids: [] }, { to: "x" }]) {
      expect((await api.act("/v1/review/approve", body)).status).toBe(422);
    }
    expect((await api.act("/v1/review/cancel", { all: true }, api.agent)).status).toBe(403);
    await api.bulk("approve", { agent: "bot" });
    await api.bulk("confirm", { code: "no_answer" });
    await api.bulk("cancel", { agent: "other" });
    expect(await api.states([mine.id, theirs.id, doubted])).toEqual(["queued", "cancelled", "sent"]);
  });
});

describe("correcting a recipient", () => {
  const attachments = [{ filename: "bill's.pdf", content: "AP8B" }];

  test("drafts the same content to the right person alone, and links the two", async () => {
    const api = await desk();
    const draft = { to: "ana@example.com", cc: "bo@exmaple.com", subject: "Bill", html: "<p>Hello</p>", attachments };
    const [id] = await settled(api, [draft], ["sent", "dead"]);
    const answers = await Promise.all(
      ["Bo <bo@example.com>", "bo@example.org"].map((to) => api.act(`/v1/messages/${id}/correct`, { to })),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([201, 409]);
    const { body } = answers.find(({ status }) => status === 201);
    expect(body).toMatchObject({ state: "queued", agent: "bot", subject: "Bill", html: "<p>Hello</p>", corrects: id });
    expect(body.recipients).toHaveLength(1);
    expect(await api.sql`table outbox.drafts`).toHaveLength(2);
    expect(await api.get(id)).toMatchObject({
      state: "sent",
      needsReview: false,
      corrections: [{ address: "bo@exmaple.com", id: body.id }],
    });

    const file = await fetch(`${api.apiUrl}/v1/messages/${body.id}/attachments/0`, {
      headers: { authorization: `Bearer ${api.operator.token}` },
    });
    expect(file.headers.get("content-disposition")).toBe("attachment; filename*=UTF-8''bill%27s.pdf");
    expect([...new Uint8Array(await file.arrayBuffer())]).toEqual([0, 255, 1]);
  });

  test("asks which recipient, and refuses what could be a second copy", async () => {
    const api = await desk();
    const [id] = await settled(
      api,
      [{ to: ["a@example.com", "b@example.com", "c@example.com"] }],
      ["dead", "dead", "sent"],
    );
    const [doubted] = await settled(api, several(1), "unconfirmed");
    const correct = async (body, target = id) => (await api.act(`/v1/messages/${target}/correct`, body)).body;
    expect(await correct({ to: "d@example.com" })).toMatchObject({ field: "replace" });
    expect(await correct({ to: "d@example.com", replace: "c@example.com" })).toMatchObject({ field: "replace" });
    expect(await correct({ to: "C@example.com", replace: "a@example.com" })).toMatchObject({ field: "to" });
    expect(await correct({ to: "+12025550123", replace: "a@example.com" })).toMatchObject({ field: "to" });
    expect(await correct({ to: "d@example.com" }, doubted)).toMatchObject({ code: "wrong_state" });
    expect(await correct({ to: "d@example.com", replace: "A@example.com" })).toMatchObject({ state: "queued" });
    expect((await api.get(id)).recipients.map(({ state }) => state)).toEqual(["cancelled", "dead", "sent"]);
  });

  test("closes the review of a bounce, which keeps its state", async () => {
    const api = await desk();
    const [id] = await settled(api, several(1), "sent");
    await api.sql`update outbox.messages set fates = '{bounced}' where id = ${id}`;
    expect((await api.act(`/v1/messages/${id}/correct`, { to: "right@example.com" })).status).toBe(201);
    expect(await api.get(id)).toMatchObject({ state: "bounced", needsReview: false });
  });
});

test("policy judges a correction, and a bulk approval passes over the suppressed", async () => {
  const api = await desk({ guarded: true });
  const [typo] = await settled(api, several(1), "dead");
  await api.act("/v1/suppressions", { address: "gone@example.com" });
  const { body } = await api.act(`/v1/messages/${typo}/correct`, { to: "gone@example.com" });
  expect(body).toMatchObject({ state: "blocked", reason: { code: "suppressed" }, corrects: typo });

  await api.draft({ to: "bo@example.com" });
  const { id: gated } = (await api.post({ to: "bo@example.com", text: "And another thing." })).body;
  expect(await api.bulk("approve", { state: "blocked" })).toMatchObject({ count: 1, skipped: [{ count: 1 }] });
  expect(await api.states([gated, body.id])).toEqual(["queued", "blocked"]);
});

test("the chart counts each message once, in the period of its draft", async () => {
  const api = await desk();
  await settled(api, several(4), "sent");
  const [discarded] = await settled(api, several(3), "dead");
  await api.review(discarded, "discard");
  const [blocked] = await api.submit([{}, {}, { hold: true }]);
  await api.sql`update outbox.messages set fates = '{blocked}' where id = ${blocked.id}`;
  for (const [range, length] of [
    ["1h", 30],
    ["24h", 24],
    ["30d", 30],
  ]) {
    const { periods } = await api.ask(`/v1/activity?range=${range}`);
    expect(periods).toHaveLength(length);
    // The drafts may straddle the start of the last period.
    const total = (series) => periods.at(-1)[series] + periods.at(-2)[series];
    expect(["sent", "failed", "blocked", "waiting"].map(total)).toEqual([4, 2, 1, 2]);
  }
});

test("a partial search goes on from its cursor, and misses nothing at the edge of a step", async () => {
  const api = await desk();
  const ids = (await api.submit([{ kind: "rare" }, { kind: "rare" }, {}, { kind: "rare" }, {}])).map(({ id }) => id);
  const steps = [];
  let cursor;
  do {
    const page = await listMessages(api.sql, api.operator, { kind: "Rare", partial: true, cursor }, 2);
    steps.push(page.messages.map(({ id }) => ids.indexOf(id)));
    cursor = page.cursor;
  } while (cursor);
  expect(steps).toEqual([[3], [1], [0]]);
});

test("a connection that has listed messages still reads health through the index of causes", async () => {
  const api = await desk();
  await settled(api, several(1), "dead");
  const scans = await open(await api.login("api")).begin(async (tx) => {
    await listMessages(tx, api.operator, {});
    await readFacts(tx);
    return tx`select pg_stat_get_xact_numscans('outbox.messages_by_cause'::regclass)::integer as count`;
  });
  expect(scans[0].count).toBeGreaterThan(0);
});
