import * as db from "@outbox/db";
import { expect, test } from "vitest";
import { open } from "../../../test/support/database.ts";
import { guardedOutbox } from "./guarded.ts";

const refund = { to: "Ana <ana@example.com>", subject: "Refund", text: "It is on its way." };

async function sqlDoor() {
  const outbox = await guardedOutbox();
  const agentSql = open(await db.setAgentLogin(outbox.sql, outbox.url, "bot"));
  return {
    ...outbox,
    agentSql,
    enqueue: async (draft, sql = agentSql) =>
      (await sql`select outbox.enqueue(${JSON.stringify(draft)}::text::jsonb) as id`)[0].id,
    admitAll: () => db.admitIntake(outbox.relaySql, "relay:test"),
  };
}

test("a draft commits with the agent's transaction, is admitted by a relay, and shows in my_messages", async () => {
  const { agentSql, enqueue, admitAll, deliver, get } = await sqlDoor();
  const rolledBack = agentSql.begin(async (tx) => {
    await enqueue({ ...refund, to: "never@example.com" }, tx);
    throw new Error("roll back");
  });
  await expect(rolledBack).rejects.toThrow("roll back");
  const id = await agentSql.begin((tx) => enqueue({ ...refund, key: "k", metadata: { order: 7 } }, tx));
  expect(await agentSql`select id, state from outbox.my_messages`).toEqual([{ id, state: "draft" }]);
  expect(await deliver()).toEqual([]);
  expect([await admitAll(), await admitAll()]).toEqual([1, 0]);
  expect(await deliver()).toEqual([id]);
  expect(await agentSql`table outbox.my_messages`).toMatchObject([
    {
      id,
      state: "sent",
      key: "k",
      recipients: ["ana@example.com"],
      receipt: { provider: "smtp" },
      metadata: { order: 7 },
    },
  ]);
  expect((await get(id)).history.map(({ event }) => event)).toEqual(["drafted", "admitted", "claimed", "accepted"]);
});

test("an invalid draft becomes a dead letter that names the fault, and cannot be retried", async () => {
  const { enqueue, admitAll, get, review } = await sqlDoor();
  const ids = [await enqueue({ text: "Hello" }), await enqueue({ ...refund, account: "sales" }), await enqueue(refund)];
  await admitAll();
  const [nobody, noAccount, fine] = await Promise.all(ids.map(get));
  expect(nobody).toMatchObject({ state: "dead", needsReview: true, text: "Hello", reason: { code: "invalid_draft" } });
  expect([nobody.reason.message, noAccount.reason.message]).toEqual([
    expect.stringMatching(/^to is missing/),
    expect.stringContaining("no email account called sales"),
  ]);
  expect(fine.state).toBe("queued");
  await expect(review(nobody.id, "retry")).rejects.toThrow(/nothing to send/);
  expect((await review(nobody.id, "discard")).state).toBe("cancelled");
});

test("an invalid draft leaves its key free for the corrected one", async () => {
  const { enqueue, admitAll, state } = await sqlDoor();
  await enqueue({ ...refund, text: "Hi {{name}}", key: "k" });
  await admitAll();
  const id = await enqueue({ ...refund, key: "k" });
  await admitAll();
  expect(await state(id)).toBe("queued");
  await expect(enqueue({ ...refund, key: "k", sendAt: "2100-01-01T00:00:00Z" })).rejects.toThrow(/other content/);
});

test("only size and key are checked in the transaction", async () => {
  const { enqueue } = await sqlDoor();
  await expect(enqueue([refund])).rejects.toThrow(/not a JSON object/);
  await expect(enqueue({ ...refund, key: "k".repeat(256) })).rejects.toThrow(/at most 255/);
  await expect(enqueue({ ...refund, text: "a".repeat(21 * 2 ** 20) })).rejects.toThrow(/over 20 MB/);
});

test("a key is one message through either door, before and after admission", async () => {
  const { enqueue, draft, admitAll, verdict } = await sqlDoor();
  const viaHttp = await draft({ ...refund, to: "bo@example.com", key: "http" });
  expect(await enqueue({ ...refund, to: ["Bo@example.com"], key: "http" })).toBe(viaHttp.id);
  await expect(enqueue({ ...refund, key: "http" })).rejects.toMatchObject({ code: "23505" });

  const id = await enqueue({ ...refund, key: "sql" });
  for (let round = 0; round < 2; round += 1) {
    expect(await draft({ ...refund, key: "sql" })).toMatchObject({ id, duplicate: true });
    expect(await verdict({ ...refund, key: "sql", text: "Other." })).toBe("key_conflict");
    await admitAll();
  }
});

test("the same keyless draft from two open transactions is sent once", async () => {
  const { agentSql, enqueue, admitAll, deliver, get } = await sqlDoor();
  const [first, second] = await agentSql.begin(async (tx) => [await enqueue(refund, tx), await enqueue(refund)]);
  await Promise.all([admitAll(), admitAll()]);
  expect(await deliver()).toEqual([first]);
  expect(await get(second)).toMatchObject({ state: "cancelled", reason: { message: `It repeats message ${first}.` } });
});

test("repeating a blocked draft tries the gate again, and a cancelled draft is never admitted", async () => {
  const { enqueue, admitAll, state, review, draft } = await sqlDoor();
  const first = await draft({ to: refund.to });
  const [id, cancelled] = [await enqueue(refund), await enqueue({ ...refund, to: "bo@example.com" })];
  await review(cancelled, "cancel");
  expect(await admitAll()).toBe(2);
  expect([await state(id), await state(cancelled)]).toEqual(["blocked", "cancelled"]);
  await review(first.id, "cancel");
  expect(await enqueue(refund)).toBe(id);
  await admitAll();
  expect(await state(id)).toBe("queued");
});

test("a transaction that is left open holds up no admission and no new token", async () => {
  const { sql, agentSql, enqueue, verdict } = await sqlDoor();
  await agentSql.begin(async (tx) => {
    await enqueue({ ...refund, key: "k" }, tx);
    expect(await verdict({ ...refund, key: "k" })).toBe("unavailable");
    expect(await verdict({})).toBe("queued");
    await db.rotateToken(sql, "agent", "bot");
  });
});

test("the login can draft and read its own rows, and nothing else", async () => {
  const { sql, agentSql, addCaller, draft, enqueue } = await sqlDoor();
  await draft({ subject: "Theirs" }, await addCaller("agent", "other"));
  const id = await enqueue(refund);
  const reach = await agentSql`
    select relname || ' ' || privilege as what
    from pg_class, unnest('{select,insert,update,delete,truncate,references,trigger}'::text[]) as privilege
    where relnamespace::regnamespace::text like 'outbox%' and relkind in ('r', 'v', 'S', 'm', 'p') and has_table_privilege(oid, privilege)
    union all
    select proname || '()' from pg_proc
    where pronamespace::regnamespace::text like 'outbox%'
      and has_schema_privilege(pronamespace, 'usage') and has_function_privilege(oid, 'execute')
    union all
    select nspname || ' create' from pg_namespace where nspname like 'outbox%' and has_schema_privilege(oid, 'create')`;
  expect(reach.map(({ what }) => what).sort()).toEqual(["enqueue()", "my_messages select"]);
  expect(await agentSql`select id from outbox.my_messages`).toEqual([{ id }]);
  // A filter that fails on another's row would give that row away if it were ever run on it.
  expect(
    await agentSql`select id from outbox.my_messages where 1 / (subject is distinct from 'Theirs')::int = 1`,
  ).toEqual([{ id }]);
  await expect(agentSql`update outbox.messages set receipt = '{}'`).rejects.toThrow(/permission denied/);
  await expect(agentSql`select outbox_routines.review(${id}, 'approve', 'x', null, false, null)`).rejects.toThrow(
    /permission denied/,
  );

  await db.revokeCaller(sql, "agent", "bot");
  await expect(enqueue(refund)).rejects.toThrow(/revoked/);
  expect(await agentSql`table outbox.my_messages`).toEqual([]);
});
