import { SetupError } from "@outbox/core";
import * as db from "@outbox/db";
import { describe, expect, test } from "vitest";
import { emptyDatabase, open, outboxDatabase } from "../../../test/support/database.ts";
import { withRelayMoves } from "./relay-moves.ts";

describe("migrations", () => {
  test("run once when many start together, as an owner who is no superuser", async () => {
    const url = await emptyDatabase();
    const applied = await Promise.all([1, 2, 3, 4].map(() => db.migrate(url, false)));
    expect(applied.flat()).toHaveLength(db.schemaVersion);
    expect(await open(url)`select rolsuper from pg_roles where rolname = current_user`).toEqual([{ rolsuper: false }]);
  });

  test("leave the application's own objects alone, even those with our names", async () => {
    const url = await emptyDatabase();
    const sql = open(url);
    await sql.unsafe(`
      create table messages (note text); insert into messages values ('ours');
      create type state as enum ('on'); create schema bullmq; create table bullmq.job (id int)`);
    await db.migrate(url, false);
    expect(await sql`table messages`).toEqual([{ note: "ours" }]);
    expect(await sql`select tablename from pg_tables where schemaname in ('public', 'bullmq') order by 1`).toEqual([
      { tablename: "job" },
      { tablename: "messages" },
    ]);
  });

  test("replace changed routines, and keep the rows and the services' access", async () => {
    const outbox = await withRelayMoves();
    const { id } = await outbox.draft();
    await outbox.sql`update outbox.installation set checksum = 'of other routines'`;
    expect(await db.migrate(outbox.url, false)).toEqual([]);
    expect(await outbox.claim()).toMatchObject({ id });
  });

  test("a newer schema is refused, by services and by migrate", async () => {
    const { url, sql } = await outboxDatabase();
    await sql`insert into outbox.migrations values (${db.schemaVersion + 1}, 'from the future')`;
    await expect(db.openServiceDatabase(url, false, { name: "test" })).rejects.toThrow(/Upgrade agent-outbox/);
    await expect(db.migrate(url, false)).rejects.toThrow(/Upgrade agent-outbox/);
  });

  test("a database with no outbox says what to run", async () => {
    await expect(db.requireSchema(open(await emptyDatabase()), false)).rejects.toThrow(/outbox migrate/);
  });

  test("a service's login cannot migrate, and is told whose can", async () => {
    const outbox = await outboxDatabase();
    await expect(db.migrate(await outbox.login("relay"), false)).rejects.toThrow(/owner's login/);
  });

  test.for([true, false])("a sandbox's data and real data never mix (sandbox: %s)", async (sandbox) => {
    const { url, sql } = await outboxDatabase({ sandbox });
    await expect(db.requireSchema(sql, !sandbox)).rejects.toThrow(SetupError);
    await expect(db.migrate(url, !sandbox)).rejects.toThrow(SetupError);
  });
});

describe("even the owner cannot", () => {
  test("call a message sent without a receipt", async () => {
    const { sql, draft, claim } = await withRelayMoves();
    await draft();
    await claim();
    await expect(sql`update outbox.messages set fates = '{sent}'`).rejects.toThrow(/no_receipt_not_sent/);
  });

  test("queue a sent message again, or lower its attempt number", async () => {
    const { sql, draft, claim, report } = await withRelayMoves();
    await draft();
    await report(await claim(), "sent");
    await expect(sql`update outbox.messages set fates = '{queued}'`).rejects.toThrow(/cannot go from sent to queued/);
    await expect(sql`update outbox.messages set attempt = 0`).rejects.toThrow(/only rises/);
  });

  test("rewrite history", async () => {
    const { sql, draft } = await withRelayMoves();
    await draft();
    for (const statement of [
      "update outbox.history set actor = 'x'",
      "delete from outbox.history",
      "truncate outbox.history",
    ]) {
      await expect(sql.unsafe(statement)).rejects.toThrow(/append-only/);
    }
  });
});

describe("roles", () => {
  test.for(db.services)("the %s can write to no table of the outbox", async (service) => {
    const outbox = await outboxDatabase();
    const sql = open(await outbox.login(service));
    const tables = await sql`
      select relname, has_table_privilege(oid, 'insert, update, delete, truncate') as writable
      from pg_class where relnamespace in ('outbox'::regnamespace, 'outbox_routines'::regnamespace) and relkind in ('r', 'v')`;
    expect(tables.length).toBeGreaterThan(10);
    expect(tables.filter(({ writable }) => writable)).toEqual([]);
  });

  test("the API cannot claim or write a provider's receipt, nor the relay review, nor the watchdog read mail", async () => {
    const outbox = await withRelayMoves();
    const { id } = await outbox.draft();
    const [api, watchdog] = [open(await outbox.login("api")), open(await outbox.login("watchdog"))];
    const denied = /permission denied/;
    await expect(db.claimMessages(api, outbox.accountId, 1, 1000, "api")).rejects.toThrow(denied);
    await expect(db.recordProgress(api, [], [], "api")).rejects.toThrow(denied);
    await expect(db.reviewMessage(outbox.relaySql, outbox.operator, id, "cancel")).rejects.toThrow(denied);
    await expect(outbox.relaySql`select token_hash from outbox.agents`).rejects.toThrow(denied);
    await expect(watchdog`select body from outbox.drafts`).rejects.toThrow(denied);
    await expect(db.claimedBody(watchdog, id)).rejects.toThrow(denied);
  });

  test("a login of one outbox opens no other on the same server", async () => {
    const [staging, production] = [await outboxDatabase(), await outboxDatabase()];
    const url = new URL((await staging.login("api")).reveal());
    url.pathname = new URL(production.url.reveal()).pathname;
    await expect(db.requireSchema(open({ reveal: () => url.href }), false)).rejects.toThrow(/no outbox role/);
  });
});

test("tokens are stored hashed, and end when rotated or revoked", async () => {
  const { sql, agent } = await outboxDatabase();
  const [{ row }] = await sql`select agents::text as row from outbox.agents where name = 'bot'`;
  expect(row).not.toContain(agent.token.slice(-48));
  const rotated = (await db.rotateToken(sql, "agent", "bot")).reveal();
  expect(await db.findCaller(sql, agent.token)).toBeUndefined();
  expect(await db.findCaller(sql, rotated)).toMatchObject({ role: "agent", name: "bot" });
  await db.revokeCaller(sql, "agent", "bot");
  expect(await db.findCaller(sql, rotated)).toBeUndefined();
});

test("a claim commits durably although the server is set not to", async () => {
  const { sql, draft, accountId } = await withRelayMoves();
  await draft();
  const setting = await sql.begin(async (tx) => {
    await tx`set local synchronous_commit = off`;
    await db.claimMessages(tx, accountId, 1, 1000, "relay:test");
    return tx`show synchronous_commit`;
  });
  expect(setting).toEqual([{ synchronous_commit: "on" }]);
});
