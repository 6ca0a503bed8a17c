import * as db from "@outbox/db";
import { eraseOldContent } from "@outbox/db/upkeep";
import { expect, test } from "vitest";
import { open } from "../../../test/support/database.ts";
import { fillEveryState } from "./every-state.ts";
import { withRelayMoves } from "./relay-moves.ts";

const hourMs = 3_600_000;

const countByState = async (sql) => (await sql`select outbox_routines.state_counts() as counts`)[0].counts;

async function withRetention() {
  const outbox = await withRelayMoves();
  return {
    ...outbox,
    async erase(retentionMs = 0, batch = undefined) {
      while (await eraseOldContent(outbox.relaySql, retentionMs, batch));
    },
    async sent(fields) {
      const { id } = await outbox.draft(fields);
      await outbox.report(await outbox.claim(), "sent");
      return id;
    },
    erased: async () => (await outbox.sql`select id from outbox.drafts where body::text = '{}'`.values()).flat(),
    /** Ids are told apart by the millisecond, so the latest is older than "now" only after one. */
    tick: () => outbox.sql`select pg_sleep(0.002)`,
  };
}

test("a settled message loses its content, and keeps its receipt, history, key and count", async () => {
  const { sent, erase, get, draft, sql, tick } = await withRetention();
  const attachments = [{ filename: "a.txt", content: "aGk=" }];
  const fields = { to: "ana@example.com", key: "k", subject: "Refund", text: "Hi.", html: "<p>Hi.</p>", attachments };
  const id = await sent(fields);
  const before = await get(id);
  await tick();
  await erase(hourMs);
  expect(await get(id)).toEqual(before);

  await erase();
  const after = await get(id);
  expect([after.subject, after.text, after.html, after.attachments].filter(Boolean)).toEqual([]);
  expect([before.erasedAt, after.erasedAt]).toEqual([undefined, after.history.at(-1).at]);
  expect(await db.getAttachments(sql, id)).toEqual([]);
  expect(after).toMatchObject({ state: "sent", receipt: before.receipt, recipients: before.recipients });
  expect(after.history).toMatchObject([...before.history, { event: "content erased", actor: "retention" }]);
  expect(await draft(fields)).toMatchObject({ id, duplicate: true });
  await expect(draft({ ...fields, text: "Other." })).rejects.toMatchObject({ code: "key_conflict" });
  expect(await countByState(sql)).toMatchObject({ sent: 1, queued: 0 });
});

test("nothing that waits or awaits review is erased, until it has been settled for the whole period", async () => {
  const outbox = await withRetention();
  const { erase, get, review, sql, tick } = outbox;
  const ids = await fillEveryState(outbox);
  const erasedStates = async () => {
    const messages = await Promise.all(Object.entries(ids).map(async ([state, id]) => [state, await get(id)]));
    return messages.filter(([, { history }]) => history.at(-1).event === "content erased").map(([state]) => state);
  };
  await tick();
  await erase();
  expect((await erasedStates()).sort()).toEqual(["cancelled", "delivered", "sent"]);

  const inReview = ["blocked", "bounced", "dead", "held", "unconfirmed"];
  for (const state of inReview) {
    expect((await get(ids[state])).text).toBeTruthy();
    await review(ids[state], "discard");
  }
  await sql`update outbox.stragglers set open_until = open_until - interval '2 hours'`;
  await erase(hourMs);
  expect(await erasedStates()).toHaveLength(3);

  await erase();
  expect((await erasedStates()).sort()).toEqual([...inReview, "cancelled", "delivered", "sent"].sort());
  await expect(review(ids.bounced, "retry")).rejects.toThrow(/erased/);
});

test("a batch is bounded by count and by size, and relays that work at once erase each message once", async () => {
  const { sent, erased, relaySql, erase, sql, tick } = await withRetention();
  for (let count = 0; count < 12; count += 1) await sent({ text: "word ".repeat(200) });
  await tick();
  expect(await eraseOldContent(relaySql, 0, { messages: 3, bytes: 1e6 })).toBe(true);
  expect(await erased()).toHaveLength(3);
  expect(await eraseOldContent(relaySql, 0, { messages: 100, bytes: 1500 })).toBe(true);
  expect(await erased()).toHaveLength(5);

  await Promise.all([1, 2, 3].map(() => erase(0, { messages: 2, bytes: 1e6 })));
  expect(await erased()).toHaveLength(12);
  expect(await sql`select from outbox.history where event = 'content erased'`).toHaveLength(12);
});

test("a message that someone has locked is not waited for, and not missed", async () => {
  const { sent, erased, erase, sql, tick } = await withRetention();
  const id = await sent();
  await tick();
  await sql.begin(async (tx) => {
    await tx`select from outbox.messages for update`;
    await erase();
  });
  expect(await erased()).toEqual([]);
  await erase();
  expect(await erased()).toEqual([id]);
});

test("a draft whose transaction commits after the walk has passed its id is still erased", async () => {
  const { sent, erased, erase, sql, url, relaySql, claim, report, tick } = await withRetention();
  const agentSql = open(await db.setAgentLogin(sql, url, "bot"));
  const late = await agentSql.begin(async (tx) => {
    const [{ id }] = await tx`select outbox.enqueue('{"to": "ana@example.com", "text": "Hello."}') as id`;
    await sent();
    await tick();
    await erase();
    return id;
  });
  await db.admitIntake(relaySql, "relay:test");
  await report(await claim(), "sent");
  await erase();
  expect(await erased()).toContain(late);
});

test("with nothing to do, retention writes nothing", async () => {
  const { sent, draft, erase, relaySql, sql, tick } = await withRetention();
  await sent();
  await draft({ hold: true });
  await tick();
  await erase();
  await sql`update outbox.stragglers set open_until = now() + interval '1 hour'`;
  const written = await relaySql.begin(async (tx) => {
    await eraseOldContent(tx, 0);
    return tx`select pg_current_xact_id_if_assigned() as id`;
  });
  expect(written).toEqual([{ id: null }]);
});

test("the relay drops old usage and ended sessions, and folds the counts", async () => {
  const { draft, relaySql, sql, operator } = await withRetention();
  await draft();
  await sql`insert into outbox.usage select agent_id, channel, hour - interval '3 days', 1 from outbox.usage`;
  await sql`
    insert into outbox.operator_passes
    values ('a', 'link', ${operator.id}, '', now()), ('b', 'session', ${operator.id}, '', now() + interval '1 hour')`;
  await db.tidyUp(relaySql);
  await db.foldStateChanges(relaySql);
  expect(await sql`select from outbox.usage`).toHaveLength(1);
  expect(await sql`select kind from outbox.operator_passes`).toEqual([{ kind: "session" }]);
  expect(await sql`table outbox.state_changes`).toEqual([]);
  expect(await countByState(sql)).toMatchObject({ queued: 1 });
});
