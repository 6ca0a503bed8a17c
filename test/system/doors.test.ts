import * as db from "@outbox/db";
import fc from "fast-check";
import { simpleParser } from "mailparser";
import { expect, test } from "vitest";
import { doors } from "../support/doors.ts";
import { prepareStack } from "../support/stack.ts";

async function runningStack(relayEnv) {
  const stack = await prepareStack();
  await Promise.all([stack.start("api"), stack.start("relay", relayEnv)]);
  return stack;
}

async function restoreDefaultGate({ sql }) {
  await db.setKind(sql, "general", { limit: 1 });
  await db.setOverallCap(sql, { limit: 5 });
}

const ana = "ana@example.com";
const both = [ana, "bo@example.com"];
const phone = "+12025550103";

/** A draft's fields, and either the recipients that it is read as or the words that refuse it. */
const cases = [
  [{ to: JSON.stringify(both) }, both],
  [{ to: '"Rivera, Ana" <ana@example.com>' }, [ana]],
  [{ to: "Rivera, Ana <ana@example.com>" }, [ana]],
  [{ to: " Ana@Example.COM " }, [ana]],
  [{ to: "mailto:ana@example.com" }, [ana]],
  [{ to: "ana@example.com; bo@example.com" }, both],
  [{ to: "+1 (202) 555-0103" }, [phone]],
  [{ to: "tel:+12025550103" }, [phone]],
  [{ to: "2025550103" }, /no country code/],
  [{ text: "Hello Ana,\\n\\nYour order left." }, /backslash.*Use real line breaks/],
  [{ text: "C:\\new\\notes" }, [ana]],
  [{ text: "Hi {{customer}}" }, /placeholder.*\{\{customer\}\}/],
  [{ text: "Regards, [Your Name]" }, /placeholder.*\[Your Name\]/],
  [{ text: "Dear undefined" }, /placeholder.*undefined/],
  [{ text: " " }, /text is empty/],
  [{ text: "see note [1]" }, [ana]],
  [{ text: "This customer is a nuisance.\nNO_REPLY" }, /control token.*NO_REPLY/],
  [{ text: "a\0b" }, /NUL|\\u0000/],
  [{ subject: "Hi\r\nBcc: spy@example.com" }, /subject has a line break/],
  [{ to: '"Ana\r\nBcc: spy@example.com" <ana@example.com>' }, /^to .*line break/],
  [{ to: phone, text: "a".repeat(1601) }, /1601 characters; the limit is 1600/],
  [{ to: phone, text: `It’s ${"a".repeat(145)}` }, [phone], { segments: 3 }],
];

test("drafts as models write them get the same result through every door", async () => {
  const stack = await runningStack();
  await db.setPaused(stack.sql, stack.operator, true, {});
  for (const [name, openDoor] of Object.entries(doors)) {
    const door = await openDoor(stack, await stack.addCaller("agent", name));
    const results = await door(cases.map(([fields], index) => ({ to: ana, text: `Note ${index}.`, ...fields })));
    for (const [index, [fields, expected, more = {}]] of cases.entries()) {
      const [{ id, refused }, label] = [results[index], `${name}: ${JSON.stringify(fields).slice(0, 80)}`];
      if (expected instanceof RegExp) {
        expect(refused, label).toMatch(expected);
        continue;
      }
      expect(refused, label).toBeUndefined();
      const message = await stack.get(id);
      expect(
        message.recipients.map(({ address }) => address.toLowerCase()),
        label,
      ).toEqual(expected);
      expect(message, label).toMatchObject({ state: "queued", ...more });
    }

    const [keyed, keyless] = [
      { to: ana, text: "Keyed.", key: "k" },
      { to: ana, text: "Keyless." },
    ];
    const repeats = await door([keyed, keyed, { ...keyed, text: "Other." }, keyless, keyless]);
    const [first, , , second] = repeats;
    expect(repeats, name).toEqual([
      { id: first.id },
      first,
      { refused: expect.stringMatching(/other content/) },
      { id: second.id },
      second,
    ]);
  }
});

test("twelve agents who each apologise through some door send one mail, and the owner's reports all go", async () => {
  const stack = await runningStack({ OPERATOR_EMAIL: "Owner@example.com", RELAY_LEASE: "1h" });
  await restoreDefaultGate(stack);
  const spellings = [ana, "Ana Rivera <ana@example.com>", " Ana@Example.COM ", "mailto:ana@example.com"];
  const openers = Object.values(doors);
  const agents = await Promise.all(
    Array.from({ length: 12 }, async (_, index) =>
      openers[index % openers.length](stack, await stack.addCaller("agent", `loop-${index}`)),
    ),
  );
  const results = await Promise.all(
    agents.map((door, index) =>
      door([
        {
          to: spellings[index % 4],
          subject: `Sorry ${index}`,
          text: `Apology ${index}.`,
          kind: `kind-${index}`,
          key: `key-${index}`,
        },
        { to: "owner@example.com", subject: "Report", text: `All is well with loop ${index}.` },
      ]),
    ),
  );
  const states = async (place) => (await Promise.all(results.map((pair) => stack.state(pair[place].id)))).sort();
  await expect.poll(() => states(0)).toEqual([...Array(11).fill("blocked"), "sent"]);
  await expect.poll(() => states(1)).toEqual(Array(12).fill("sent"));
  expect([stack.smtp.received.all.length, stack.copies("owner@example.com")]).toEqual([13, 12]);
});

test("any draft that is accepted arrives with the same recipients, subject, bodies and attachments", async () => {
  const stack = await runningStack();
  const client = stack.client(
    await stack.addCaller("agent", "any", { waive: ["placeholder", "escaped-newline", "control-token"] }),
  );
  const line = fc.string({ unit: "grapheme", maxLength: 40 }).map((text) => `a${text}z`);
  const body = fc
    .array(fc.oneof(line, fc.constantFrom("", ".", "..", "From x", "=?a?q?b?=", "y".repeat(1200))), { maxLength: 6 })
    .map((lines) => ["Hi", ...lines, "Bye"].join("\n"));
  const people = (field) =>
    fc
      .array(fc.option(line, { nil: undefined }), { minLength: field === "to" ? 1 : 0, maxLength: 3 })
      .map((names) => names.map((name, index) => ({ address: `${field}${index}@example.com`, name })));
  const attachment = fc.record({
    filename: fc.stringMatching(/^[a-zé漢][a-zé漢 ]{0,50}\.bin$/u),
    content: fc.uint8Array({ minLength: 1, maxLength: 3000 }).map((bytes) => Buffer.from(bytes).toString("base64")),
  });
  const drafts = fc.record({
    to: people("to"),
    cc: people("cc"),
    bcc: people("bcc"),
    subject: line,
    text: body,
    html: fc.option(body, { nil: undefined }),
    attachments: fc.array(attachment, { maxLength: 3 }),
  });

  const property = fc.asyncProperty(drafts, async (draft) => {
    const receipt = await client.receipt((await client.send(draft)).id);
    const copy = stack.smtp.received.all.find(({ messageId }) => messageId === receipt.id);
    const mail = await simpleParser(copy.raw, { skipHtmlToText: true, skipImageLinks: true });
    const addresses = (mailboxes = []) => mailboxes.map(({ address }) => address);
    expect(copy.to).toEqual(addresses([...draft.to, ...draft.cc, ...draft.bcc]));
    expect([mail.to, mail.cc, mail.bcc].map((header) => addresses(header?.value))).toEqual([
      addresses(draft.to),
      addresses(draft.cc),
      [],
    ]);
    expect([mail.subject, mail.text.trimEnd(), mail.html || undefined]).toEqual([
      draft.subject,
      draft.text,
      draft.html,
    ]);
    expect(
      mail.attachments.map(({ filename, content }) => ({ filename, content: content.toString("base64") })),
    ).toEqual(draft.attachments);
  });
  await fc.assert(property, { seed: 4, numRuns: 60 });
});

test("the relay mails the operator, once and past a pause, when the watchdog falls silent", async () => {
  const stack = await prepareStack();
  const watchdog = await stack.start("watchdog");
  const env = { OPERATOR_EMAIL: "owner@example.com", RELAY_LEASE: "2s" };
  await Promise.all([stack.start("relay", env), stack.start("relay", env)]);
  await db.setPaused(stack.sql, stack.operator, true, {});
  await watchdog.stop("SIGKILL");
  const mail = await simpleParser((await stack.smtp.received.waitFor(() => true)).raw);
  expect(mail).toMatchObject({ to: { text: "owner@example.com" }, subject: "Agent Outbox: the watchdog is silent" });
  expect(await stack.sql`select key from outbox.drafts`).toMatchObject([
    { key: expect.stringMatching(/^watchdog-silent:20/) },
  ]);
});
