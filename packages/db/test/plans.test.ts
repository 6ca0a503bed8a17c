import { parseDraft } from "@outbox/core/draft";
import * as db from "@outbox/db";
import { claimFollowUps } from "@outbox/db/receipts";
import { expect, test } from "vitest";
import { open, outboxDatabase } from "../../../test/support/database.ts";

const actor = "relay:test";
const backlog = 2000;

test.for(["none", "gathered"])(
  "plans made for small tables (statistics: %s) read only a few rows of full ones",
  async (statistics) => {
    const { url, agent, operator, account, submit, addCaller, sql: owner } = await outboxDatabase();
    const [accountId, careful] = [await account(), await addCaller("agent", "careful", { approve: "new-recipients" })];
    await owner`update outbox.agents set sql_role = session_user where id = ${agent.id}`;
    // One connection, which keeps the plans of its first round.
    const sql = open(url, { connections: 1, direct: true });
    let serial = 0;
    const draft = (fields) => ({ to: `new${++serial}@example.com`, text: `Hello ${serial}.`, ...fields });
    const admit = async (tx, fields, by = agent) =>
      (await db.admit(tx, [db.toSubmission(by.id, parseDraft(draft(fields)))]))[0];
    const enqueue = (tx, fields) => tx`select outbox.enqueue(${JSON.stringify(draft(fields))}::text::jsonb)`;
    const steps = {
      keyless: (tx) => admit(tx),
      keyed: (tx) => admit(tx, { key: `key-${serial}` }),
      "a returning recipient": (tx) => admit(tx, { to: "new1@example.com" }),
      approval: async (tx) => db.reviewMessage(tx, operator, (await admit(tx, {}, careful)).id, "approve"),
      "SQL's door": async (tx) => {
        for (const fields of [{}, { key: `sql-${serial}` }, { to: "nobody" }]) await enqueue(tx, fields);
        await db.admitIntake(tx, actor);
      },
      async sending(tx) {
        const claims = await db.claimMessages(tx, accountId, 4, 60_000, actor);
        await db.renewLeases(tx, claims, 60_000);
        await db.recordProgress(
          tx,
          [],
          claims.map(({ id, attempt }) => ({ id, attempt, recipients: 1 })),
          actor,
        );
        await db.recordProgress(tx, claims.map(accepted), [], actor);
      },
      sweeping: async (tx) => [
        await db.recoverLeases(tx, actor),
        await db.expireMessages(tx, actor),
        await db.nextDue(tx, accountId),
      ],
      following: (tx) => claimFollowUps(tx, accountId, 4, 0),
      suppressing: (tx) => db.suppress(tx, operator, [`new${serial}@example.com`]),
      "a recipient's history": (tx) => db.readRecipient(tx, agent, "new1@example.com"),
    };
    const rowsRead = (tx) => tx`
    select relname, case relkind
      -- Of an index, only the live rows: how soon dead entries go depends on other tests' transactions.
      when 'i' then pg_stat_get_xact_tuples_fetched(oid) else pg_stat_get_xact_tuples_returned(oid)
    end::integer as rows
    from pg_class where relnamespace = 'outbox'::regnamespace order by 1`;
    /** The tables and indexes of which the step read most. */
    const costOf = (step) =>
      sql.begin(async (tx) => {
        const before = await rowsRead(tx);
        await step(tx);
        const read = (await rowsRead(tx)).map(({ relname, rows }, index) => [relname, rows - before[index].rows]);
        return read.filter(([, rows]) => rows > 0.75 * backlog);
      });

    const runEach = async () => {
      for (const step of Object.values(steps)) await costOf(step);
    };
    await runEach();
    if (statistics === "gathered") {
      await owner`vacuum analyze`;
      await runEach();
    }
    await submit(Array.from({ length: backlog }, (_, index) => ({ key: index % 2 ? `old-${index}` : null })));
    await owner`select outbox.enqueue(jsonb_build_object('to', n || '@example.com', 'text', 'Hello.')) from generate_series(1, 500) as n`;
    await db.admitIntake(owner, actor);
    await db.recordProgress(
      owner,
      (await db.claimMessages(owner, accountId, backlog / 2, 60_000, actor)).map(accepted),
      [],
      actor,
    );
    await owner`update outbox.messages set cleared_until = '-infinity'`;
    for (const [name, step] of Object.entries(steps)) {
      expect.soft(await costOf(step), name).toEqual([]);
    }
  },
);

function accepted({ id, attempt }) {
  const receipt = { provider: "smtp", id: `<${crypto.randomUUID()}@provider.example>`, response: "250 ok" };
  return { id, attempt, event: "accepted", fates: ["sent"], receipt, tried: true, failed: false };
}
