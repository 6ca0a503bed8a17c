import * as db from "@outbox/db";
import { expect, test } from "vitest";
import { watched } from "./watched.ts";

test("an invalid draft's alarm has the field and rule, none of the draft, and a command that works", async () => {
  const { sql, after, review } = await watched();
  await sql`update outbox.agents set sql_role = session_user where name = 'bot'`;
  const to = "maria.lopez@example.com";
  for (const [draft, said] of [
    [
      { to, subject: "Biopsy result for {{patient}} is malignant", text: "Hello." },
      "subject has an unfilled placeholder.`",
    ],
    [{ to, subject: "Hello", text: 'A "biopsy", which is malignant. {{x}}' }, "text has an unfilled placeholder.`"],
    [{ to: "202-555-0103", text: "Hello." }, "to `***0103`: `to has a value, which "],
    [{ to: "(202) 555-0103", text: "Hello." }, "to `***0103`: `to has a value, which "],
    [{ to: "maria.lopez(at)example.com", text: "Hello." }, "to `***`: `to has a value"],
    [{ to: ["Maria Lopez <maria.lopez@example.com"], text: "Hello." }, "to `***`: `to"],
  ]) {
    const [{ id }] = await sql`select outbox.enqueue(${JSON.stringify(draft)}::text::jsonb) as id`;
    await db.admitIntake(sql, "relay:test");
    const alarm = (await after(3_600_000)).join();
    expect(alarm).toContain(said);
    expect(alarm.replaceAll(id, "")).not.toMatch(/biopsy|malignant|patient|maria|lopez|555-|outbox retry/i);
    expect(alarm).toContain(`Then: \`outbox discard ${id}\``);
    await review(id, "discard");
    await after();
  }
});

test("what a provider echoes of a message is taken out of its reply, before the watchdog reads it", async () => {
  const { messages, watch } = await watched();
  const replies = [
    ["554 5.7.1 Refused. Subject: Biopsy result (final): malignant", "554 5.7.1 Refused. Subject: …"],
    ["554 Spam-like: 'biopsy result (final): mal' [rule 7]", "554 Spam-like: '…): mal' [rule 7]"],
    ["550 Unknown user: Gone.Maria.Lopez", "550 Unknown user: ***"],
    ["550 <gone.maria.lopez+lab@example.com>: unknown.", "550 <g***@example.com>: unknown."],
    ["550 No mailbox for Dolores Vega, or a", "550 No mailbox for ***, or ***"],
    ["554 Banned phrase: call the oncology ward", "554 Banned phrase: …"],
    ["552 5.2.2 The mailbox is over quota (a@example.org)", "552 5.2.2 The mailbox is over quota (a***@example.org)"],
  ];
  for (const [index, [reply]] of replies.entries()) {
    await messages(1, "dead", `cause_${index}`, reply, {
      to: ["Dolores Vega <gone.maria.lopez+lab@example.com>", "a@example.org"],
      subject: "Biopsy result (final): malignant",
      text: `Please call the oncology ward, room ${index}.`,
    });
  }
  const { reviews } = await db.readFacts(watch().sql);
  expect(reviews.map(({ latest }) => latest[0])).toMatchObject(
    replies.map(([, reason]) => ({ recipient: "g***@example.com", reason })),
  );
});
