import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { draftSchema, limits, parseDraft } from "../../src/draft/index.ts";
import type { Draft } from "../../src/message.ts";
import { Refusal } from "../../src/refusal.ts";
import { refusalOf } from "./refusal-of.ts";

const mail = (fields: object = {}): Draft => parseDraft({ to: "ana@example.com", text: "Hello", ...fields });
const sms = (text: string, fields: object = {}): Draft => parseDraft({ to: "+12025550103", text, ...fields });
const attached = (fields: object): Draft => mail({ attachments: [{ filename: "a.pdf", content: "aGk=", ...fields }] });
const nested = (depth: number): unknown => JSON.parse(`${"[".repeat(depth)}1${"]".repeat(depth)}`);

describe("fields", () => {
  test("the smallest draft gets the defaults", () => {
    expect(mail()).toStrictEqual({
      channel: "email",
      recipients: ["ana@example.com"],
      envelope: { to: [{ address: "ana@example.com" }] },
      body: { text: "Hello" },
      kind: "general",
      hold: false,
      source: "system",
    });
  });

  test("options are kept, and names are normalised", () => {
    const options = { key: "welcome:Ana@example.com", priority: "bulk", hold: true, source: "external", run: "r1" };
    expect(mail({ ...options, kind: " Refund", account: "BILLING", subject: " A\tb\n", metadata: 0 })).toMatchObject({
      ...options,
      kind: "refund",
      account: "billing",
      envelope: { subject: "A b" },
      metadata: 0,
    });
  });

  test.each([[null], [""], [" "], [[]], [[""]], [{}]])("%j means absent", (empty) => {
    const unset = Object.keys(draftSchema.shape).filter((field) => field !== "to" && field !== "text");
    const fields = Object.fromEntries([...unset, "from"].map((field) => [field, empty]));
    expect(mail(fields)).toStrictEqual(mail());
    expect(sms("Hello", fields)).toStrictEqual(sms("Hello"));
  });

  test.each([
    ["body", "Use text."],
    ["reply_to", "Use replyTo."],
    ["Subject", "Use subject."],
    ["subjcet", "Use subject."],
    ["idempotency_key", "Use key."],
    ["from", expect.stringContaining("the sender comes from the account")],
    ["constructor", expect.stringContaining("The fields are: channel, to")],
  ])("the unknown field %s is answered with the likely one", (field, fix) => {
    expect(refusalOf(() => mail({ [field]: "x" }))).toMatchObject({ code: "invalid", field, fix });
  });

  test.each<[string, unknown, RegExp]>([
    ["to", null, /missing/],
    ["to", 12025550103, /neither a string nor a list/],
    ["channel", "fax", /email, sms/],
    ["hold", "true", /true or false/],
    ["text", { path: "notes.txt" }, /a string/],
    ["text", " \n\u200b", /empty/],
    ["text", "a\0b", /NUL character at position 1/],
    ["html", "cut \ud83d", /half of a character/],
    ["subject", "Hi\r\nBcc: eve@example.com", /line break/],
    ["subject", "Hi\u2028there", /line break/],
    ["subject", "\u001b[1mHi", /control character/],
    ["subject", "s".repeat(999), /limit is 998/],
    ["key", "k".repeat(256), /limit is 255/],
    ["kind", "a\0", /NUL/],
    ["run", "\udc00", /half/],
    ["attachments", "report.pdf", /list of \{filename, content\}/],
    ["inReplyTo", "18c2f4e5a6b7", /Message-ID/],
    ["inReplyTo", "<a@example.com>\r\nBcc: eve@example.com", /Message-ID/],
    ["references", "<a@example.com> ".repeat(201), /more than 200/],
    ["metadata", { "a\0": 1 }, /NUL/],
    ["metadata", { a: ["\ud800"] }, /half/],
    ["metadata", { a: Number.POSITIVE_INFINITY }, /JSON cannot/],
    ["metadata", { a: "é".repeat(9000) }, /larger/],
    ["metadata", nested(limits.metadataDepth + 1), /nested/],
  ])("a bad %s is refused with its fix (%#)", (field, value, words) => {
    const refusal = refusalOf(() => mail({ [field]: value }));
    expect(refusal).toMatchObject({ code: "invalid", field });
    expect(`${refusal.message} ${refusal.fix}`).toMatch(words);
  });

  test.each([[null], ["Hello"], [[]]])("%j is no draft", (input) => {
    expect(refusalOf(() => parseDraft(input)).field).toBe("draft");
  });

  test("HTML or an attachment is content enough, and a subject is not", () => {
    expect(mail({ text: null, html: "<p>Hi</p>" }).body).toEqual({ html: "<p>Hi</p>" });
    expect(mail({ text: "", attachments: [{ filename: "a", content: "aGk=" }] }).body).toEqual({
      attachments: ["aGk="],
    });
    expect(refusalOf(() => mail({ text: "", subject: "Hi" })).field).toBe("text");
  });

  test("a thread's references end with the parent", () => {
    expect(
      mail({ inReplyTo: "c@x.example", references: "<a@x.example><c@x.example>,\r\n b@x.example" }).envelope,
    ).toMatchObject({
      inReplyTo: "<c@x.example>",
      references: ["<a@x.example>", "<b@x.example>", "<c@x.example>"],
    });
  });

  test("the schema converts to JSON Schema with every field described", () => {
    const { properties = {}, required } = z.toJSONSchema(draftSchema, { io: "input" });
    expect(required).toEqual(["to"]);
    for (const property of Object.values(properties)) expect(property).toHaveProperty("description");
  });
});

describe("times", () => {
  test.each([
    ["2027-03-01T09:00:00+01:00", "2027-03-01T08:00:00.000Z"],
    ["2027-03-01 09:00:00.123456+00", "2027-03-01T09:00:00.123Z"],
    ["2027-03-01T23:30-0530", "2027-03-02T05:00:00.000Z"],
    ["2028-02-29t09:00:00z", "2028-02-29T09:00:00.000Z"],
  ])("%s is %s", (sendAt, utc) => {
    expect(mail({ sendAt }).sendAt).toBe(utc);
  });

  test.each([
    ["2027-03-01T09:00:00", /ambiguous/],
    ["2027-03-01", /ambiguous/],
    ["tomorrow at 9", /not an ISO 8601/],
    ["2027-02-30T09:00:00Z", /does not exist/],
    ["2027-03-01T09:00:00+25:00", /does not exist/],
    ["0000-01-01T00:00:00Z", /outside the years/],
    ["9999-12-31T23:00:00-02:00", /outside the years/],
  ])("%s is refused", (sendAt, message) => {
    expect(refusalOf(() => mail({ sendAt }))).toMatchObject({
      field: "sendAt",
      message: expect.stringMatching(message),
    });
  });

  test("expiry must follow sending, across offsets", () => {
    const times = { sendAt: "2027-03-01T09:00:00Z", expiresAt: "2027-03-01T10:00:00+01:00" };
    expect(refusalOf(() => mail(times)).field).toBe("expiresAt");
  });
});

describe("attachments", () => {
  test("wrapped base64 becomes canonical, and the type follows the name", () => {
    const { envelope, body } = attached({ filename: "Résumé.PDF", content: "aGVs\r\nbG8=\n", contentType: "" });
    expect(envelope.attachments).toEqual([{ filename: "Résumé.PDF", contentType: "application/pdf", size: 5 }]);
    expect(body.attachments).toEqual(["aGVsbG8="]);
  });

  test.each([
    ['Text/Calendar;method=REQUEST; name="b.exe"', "text/calendar; method=REQUEST"],
    ["message/rfc822", "application/octet-stream"],
  ])("the type %s is sent as %s", (contentType, sent) => {
    expect(attached({ contentType }).envelope.attachments?.[0]?.contentType).toBe(sent);
  });

  test.each([
    ["content", "/etc/passwd"],
    ["content", "/tmp/reports"],
    ["content", "https://example.com/a.pdf"],
    ["content", "data:text/plain;base64,aGk="],
    ["content", "some plain text here"],
    ["content", "aGk=aGk="],
    ["content", ""],
    ["content", undefined],
    ["path", "a.pdf"],
    ["filename", "../a.pdf"],
    ["filename", "a\r\nX: y"],
    ["filename", " "],
    ["contentType", "pdf"],
    ["contentType", "text/plain\r\nX: y"],
    ["contentType", 'text/plain; a="'],
  ])("%s %j is refused", (field, value) => {
    expect(refusalOf(() => attached({ [field]: value }))).toMatchObject({
      code: "invalid",
      field: `attachments[0].${field}`,
    });
  });

  test("bodies and decoded attachments share 10 MB", () => {
    const content = Buffer.alloc(limits.mailBytes - 5).toString("base64");
    const attachments = [{ filename: "a.bin", content }];
    expect(mail({ text: "12345", attachments }).envelope.attachments?.[0]?.size).toBe(limits.mailBytes - 5);
    expect(refusalOf(() => mail({ text: "123456", attachments }))).toMatchObject({
      code: "too_large",
      field: "attachments[0].content",
    });
    expect(refusalOf(() => mail({ html: "é".repeat(limits.mailBytes / 2) }))).toMatchObject({
      code: "too_large",
      field: "html",
    });
  });
});

describe("texts", () => {
  test.each([
    ["160 plain characters", "a".repeat(160), 1],
    ["161 plain characters", "a".repeat(161), 2],
    ["1,600 plain characters", "a".repeat(1600), 11],
    ["160 accented GSM characters", "é".repeat(160), 1],
    ["81 characters of the extension table", "€".repeat(81), 2],
    ["an escape that does not fit its part", `${"a".repeat(152)}€${"a".repeat(152)}`, 3],
    ["150 characters with a curly apostrophe", `’${"a".repeat(149)}`, 3],
    ["71 characters with a backtick", `\`${"a".repeat(70)}`, 2],
    ["35 emoji", "😀".repeat(35), 1],
    ["67 emoji", "😀".repeat(67), 3],
  ])("segments of %s", (_, text, segments) => {
    expect(sms(text).envelope.segments).toBe(segments);
  });

  test.each(["a".repeat(1601), "", "a\0"])("a text that is too long, empty or unstorable is refused (%#)", (text) => {
    expect(refusalOf(() => sms(text))).toMatchObject({ code: "invalid", field: "text" });
  });

  test.each(["subject", "html", "cc", "inReplyTo"])("%s is only for mail", (field) => {
    expect(refusalOf(() => sms("Hi", { [field]: "a@example.com" })).message).toBe(`${field} is only for mail.`);
  });
});

test("any JSON gives a storable draft or a storable refusal", () => {
  const fragments = [..."@,;<>\"'()[]\\ .+\n\0%é"].concat(
    "\ud800",
    "ana",
    "example.com",
    "mailto:",
    "+1202555",
    "0103",
  );
  const text = fc.array(fc.constantFrom(...fragments), { maxLength: 12 }).map((parts) => parts.join(""));
  const value = fc.oneof(text, fc.jsonValue({ maxDepth: 2 }), fc.array(text), fc.dictionary(text, text));
  const field = fc.constantFrom(...Object.keys(draftSchema.shape));
  const attachments = fc.array(fc.record({ filename: text, contentType: text, content: fc.base64String() }));
  const changes = fc.oneof(fc.dictionary(fc.oneof(field, text), value, { maxKeys: 2 }), fc.record({ attachments }));
  const nearlyValid = fc
    .tuple(fc.constantFrom("ana@example.com", "+12025550103"), changes)
    .map(([to, changed]) => ({ to, text: "Hello", ...changed }));

  const outcomeOf = (input: unknown): unknown => {
    try {
      return parseDraft(input);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      expect(error.details).toEqual({ field: expect.stringMatching(/./), fix: expect.stringMatching(/./) });
      return [error.message, error.details];
    }
  };
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), nearlyValid, fc.record({ to: text, text })), (input) => {
      // JSON.stringify escapes exactly the characters that Postgres refuses.
      expect(JSON.stringify(outcomeOf(input)).replaceAll("\\\\", "")).not.toMatch(/\\u(?:0000|d[89a-f])/);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
