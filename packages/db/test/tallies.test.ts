import * as db from "@outbox/db";
import fc from "fast-check";
import { expect, test } from "vitest";
import { withRelayMoves } from "./relay-moves.ts";

test("the counts of states and causes equal a count of the rows, whenever they are folded", async () => {
  const { sql, submit, claimMany, report, review } = await withRelayMoves();
  let sent = 0;
  const settle = (fate) => async () => {
    for (const claim of await claimMany(2)) {
      await report(claim, fate);
      if (fate === "sent") sent += 1;
      if (fate === "unconfirmed") await review(claim.id, "retry", { acceptDuplicate: true });
    }
  };
  const steps = [
    () => submit([{}, {}, {}, { hold: true }]),
    ...["sent", "dead", "retrying", "unconfirmed"].map(settle),
    () => Promise.all([db.foldStateChanges(sql), db.foldStateChanges(sql), submit([{}])]),
  ];
  for (const step of fc.sample(fc.constantFrom(...steps), { seed: 20270104, numRuns: 60 })) {
    await step();
    const rows = await sql`select state, count(*)::integer from outbox.messages group by 1`;
    const { counts, lastDay } = await db.readFigures(sql);
    expect(
      Object.entries(counts)
        .filter(([, count]) => count !== 0)
        .sort(),
    ).toEqual(rows.map(({ state, count }) => [state, count]).sort());
    expect(lastDay.sent).toBe(sent);
    const { reviews } = await db.readFacts(sql);
    expect(reviews.map(({ state, code, total, members }) => [state, code, total, members.length]).sort()).toEqual(
      ["dead", "unconfirmed"].flatMap((state) =>
        counts[state] > 0 ? [[state, "test", counts[state], counts[state]]] : [],
      ),
    );
  }

  await db.foldStateChanges(sql);
  const before = await db.readFigures(sql);
  await sql`update outbox.state_tallies set minute = minute - interval '2 days'`;
  await db.foldStateChanges(sql);
  expect(await db.readFigures(sql)).toEqual({ ...before, lastDay: { sent: 0, failed: 0, blocked: 0 } });
  expect(await sql`select from outbox.state_tallies where minute > '-infinity'`).toHaveLength(0);
});

test("a writer does not wait for another's count", async () => {
  const { sql, draft } = await withRelayMoves();
  const [first, second] = [await draft(), await draft()];
  const cancel = (connection, { id }) => connection`update outbox.messages set fates = '{cancelled}' where id = ${id}`;
  await sql.begin(async (unfinished) => {
    await cancel(unfinished, first);
    await cancel(sql, second);
    await db.foldStateChanges(sql);
    expect((await db.readFigures(sql)).counts).toMatchObject({ queued: 1, cancelled: 1 });
  });
  expect((await db.readFigures(sql)).counts).toMatchObject({ queued: 0, cancelled: 2 });
});
