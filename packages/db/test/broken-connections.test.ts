import { Secret } from "@outbox/core";
import * as db from "@outbox/db";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { open } from "../../../test/support/database.ts";
import { startDatabaseProxy } from "../../../test/support/database-proxy.ts";
import { withRelayMoves } from "./relay-moves.ts";

const actor = "relay:test";

/** Starts `work`, and holds it at its first write to `table` until `meanwhile` has dealt with its backend. */
async function interrupted({ url, sql }, table, work, meanwhile) {
  let outcome;
  await open(url).begin(async (tx) => {
    await tx`lock table ${tx(`outbox.${table}`)} in share mode`;
    outcome = work().catch((error) => error);
    const waiting = () => sql`
      select pid from pg_locks
      where not granted and database = (select oid from pg_database where datname = current_database())`;
    await expect.poll(waiting).toHaveLength(1);
    await meanwhile((await waiting())[0].pid);
  });
  return { outcome };
}

test("a backend that dies halfway through a commit applies none of it, and the write can be repeated", async () => {
  const outbox = await withRelayMoves({ rate: { limit: 10, windowMs: 60_000 } });
  await outbox.submit([{}, {}]);
  const [first, second] = await outbox.claimMany(2);
  await outbox.mark(first);
  const receipt = { provider: "smtp", id: "<1@example.com>", response: "250 ok" };
  const report = { id: first.id, attempt: 1, event: "accepted", fates: ["sent"], receipt, tried: true, failed: false };
  const mark = { id: second.id, attempt: 1, recipients: 1 };
  const write = () => db.recordProgress(outbox.relaySql, [report], [mark], actor);
  const rows = () => outbox.sql`select m::text, h::text from outbox.messages m, outbox.history h order by 1, 2`;
  const before = await rows();

  // The rate slot comes last, after the receipt and its history.
  const superuser = open(new Secret(inject("superuserUrl")));
  const terminate = (pid) => superuser`select pg_terminate_backend(${pid})`;
  const { outcome } = await interrupted(outbox, "rate_slots", write, terminate);
  expect(db.isUnavailable(await outcome)).toBe(true);
  expect(await rows()).toEqual(before);
  expect([...(await write())]).toEqual([mark]);
  expect(await outbox.state(first.id)).toBe("sent");
});

describe("when a proxy stops forwarding and keeps its sockets open", () => {
  async function behindProxy() {
    const outbox = await withRelayMoves();
    const proxy = await startDatabaseProxy(outbox.url.reveal());
    const url = new Secret(proxy.route((await outbox.login("relay")).reveal()));
    const { sql } = await db.openServiceDatabase(url, false, { name: "relay", deadlineMs: 2000 });
    onTestFinished(() => sql.end({ timeout: 0 }));
    return { outbox, proxy, sql, claim: (on, wanted) => db.claimMessages(on, outbox.accountId, wanted, 60_000, actor) };
  }

  test("a query gives up, the server lets go of its transaction, and the next query gets a new connection", async () => {
    const { outbox, proxy, sql, claim } = await behindProxy();
    const { id } = await outbox.draft();
    const transaction = sql.begin(async (tx) => {
      await claim(tx, 1);
      proxy.silence();
    });
    expect(db.isUnavailable(await transaction.catch((error) => error))).toBe(true);
    proxy.recover("silent");
    await expect.poll(() => claim(sql, 1)).toMatchObject([{ id, attempt: 1 }]);
  });

  // Only Linux has the socket option behind tcp_user_timeout.
  test.runIf(process.platform === "linux")(
    "a claim too large for the socket's buffers does not stay locked",
    async () => {
      const { outbox, proxy, sql, claim } = await behindProxy();
      const text = "The parcel is on its way. ".repeat(2300);
      await outbox.submit(Array.from({ length: 200 }, () => ({ text })));
      await interrupted(outbox, "history", () => claim(sql, 200), proxy.silence);
      const unlocked = () => outbox.sql`select from outbox.messages where state = 'queued' for update skip locked`;
      await expect.poll(async () => (await unlocked()).count).toBe(200);
    },
  );
});
