import * as db from "@outbox/db";
import { passProbe } from "@outbox/db/receipts";
import { expect, test } from "vitest";
import { withRelayMoves } from "./relay-moves.ts";

const many = (count, fields = {}) => Array.from({ length: count }, () => fields);
const trouble = { code: "connection_failed", message: "No answer." };

test("higher priorities go first, and a message waits for its time", async () => {
  const { draft, claimMany, relaySql, accountId } = await withRelayMoves();
  const [bulk, normal, high] = [await draft({ priority: "bulk" }), await draft(), await draft({ priority: "high" })];
  await draft({ priority: "high", sendAt: "2100-01-01T00:00:00Z" });
  expect((await claimMany(10)).map(({ id }) => id)).toEqual([high.id, normal.id, bulk.id]);
  expect((await db.nextDue(relaySql, accountId)).at).toEqual(new Date("2100-01-01T00:00:00Z"));
});

test("one agent's backlog does not starve another's single message, and the claim is still filled", async () => {
  const { submit, draft, addCaller, claimMany } = await withRelayMoves();
  await submit(many(300));
  await submit(many(5, { priority: "bulk" }));
  const { id } = await draft({}, await addCaller("agent", "quiet"));
  const claims = await claimMany(8);
  expect(claims.map((claim) => claim.id)).toContain(id);
  expect(claims).toHaveLength(8);
});

test("concurrent claims never share a message, nor take another account's", async () => {
  const { submit, account, claimMany } = await withRelayMoves();
  await account({ name: "billing" });
  await submit(many(20, { account: "billing" }));
  const ours = await submit(many(200));
  const claims = (await Promise.all(many(12).map(() => claimMany(25)))).flat();
  expect(claims.map(({ id }) => id).sort()).toEqual(ours.map(({ id }) => id).sort());
});

test("a rate limit counts claims and hand-offs together, and a message that is handed back frees its slot", async () => {
  const { sql, relaySql, accountId, submit, claimMany, mark, report } = await withRelayMoves({
    rate: { limit: 3, windowMs: 60_000 },
  });
  await submit(many(10));
  const claims = (await Promise.all([claimMany(2), claimMany(2), claimMany(2)])).flat();
  expect(claims).toHaveLength(3);
  await mark(claims[0]);
  await report(claims[0], "sent");
  expect(await claimMany(5)).toEqual([]);
  expect((await db.nextDue(relaySql, accountId)).inMs).toBeGreaterThan(30_000);
  await report(claims[1], "queued");
  expect(await claimMany(5)).toHaveLength(1);
  await sql`update outbox.rate_slots set free_at = now()`;
  expect(await claimMany(5)).toHaveLength(1);
});

test("a resting account gives one probe at a time, ever further apart but within five minutes", async () => {
  const { sql, relaySql, accountId, submit, claimMany } = await withRelayMoves();
  await submit(many(20));
  await db.restAccount(relaySql, accountId, trouble);
  const gaps = [];
  for (let probe = 0; probe < 10; probe++) {
    await sql`update outbox.accounts set resting_until = now()`;
    expect((await Promise.all([claimMany(5), claimMany(5)])).flat()).toMatchObject([{ probe: true }]);
    const [{ seconds }] = await sql`
      select date_part('epoch', resting_until - (select max(at) from outbox.history)) as seconds from outbox.accounts`;
    gaps.push(seconds);
  }
  expect(gaps).toEqual([2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
  await passProbe(relaySql, accountId);
  expect(await claimMany(20)).toHaveLength(10);
});

test("a restart or a resume probes a resting account at once", async () => {
  const { sql, relaySql, operator, accountId, account, submit, claim } = await withRelayMoves();
  await submit(many(2));
  await db.restAccount(relaySql, accountId, trouble);
  for (const nudge of [account, () => db.setPaused(sql, operator, false, {})]) {
    await sql`update outbox.accounts set resting_until = now() + interval '5 minutes'`;
    expect(await claim()).toBeUndefined();
    await nudge();
    expect(await claim()).toMatchObject({ probe: true });
  }
});

test("a large body is left out of the claim, and can be fetched", async () => {
  const { relaySql, draft, claim } = await withRelayMoves();
  const text = "A long letter. ".repeat(10_000).trim();
  const { id } = await draft({ text });
  expect((await claim()).body).toBeNull();
  expect(await db.claimedBody(relaySql, id)).toEqual({ text });
});

test.for(["never", "while empty", "with the backlog"])(
  "a claim reads a few rows of a backlog, with statistics gathered %s",
  { timeout: 600_000 },
  async (gathered, { annotate }) => {
    const { sql, submit, accountId } = await withRelayMoves();
    await sql`alter table outbox.messages set (autovacuum_enabled = off)`;
    if (gathered === "while empty") await sql`analyze outbox.messages, outbox.drafts`;
    for (let left = Number(process.env.BACKLOG ?? 1000); left > 0; left -= 1000) await submit(many(1000));
    if (gathered === "with the backlog") await sql`analyze outbox.messages, outbox.drafts`;

    const rowsRead = await sql.begin(async (transaction) => {
      const readSoFar = async () => {
        const [{ rows }] = await transaction`
          select sum(pg_stat_get_xact_tuples_returned(oid))::integer as rows
          from pg_class where relnamespace = 'outbox'::regnamespace`;
        return rows;
      };
      const before = await readSoFar();
      await db.nextDue(transaction, accountId);
      expect(await db.claimMessages(transaction, accountId, 10, 60_000, "relay:test")).toHaveLength(10);
      return (await readSoFar()) - before;
    });
    await annotate(`${rowsRead} rows and index entries read`);
    expect(rowsRead).toBeGreaterThanOrEqual(10);
    expect(rowsRead).toBeLessThan(200);
  },
);
