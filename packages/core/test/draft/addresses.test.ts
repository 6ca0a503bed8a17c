import { describe, expect, test } from "vitest";
import { parseDraft, parseMailbox, parsePhoneNumber, parseRecipient, regionOf } from "../../src/draft/index.ts";
import type { Draft } from "../../src/message.ts";
import { refusalOf } from "./refusal-of.ts";

const draftTo = (to: unknown, more = {}): Draft => parseDraft({ to, text: "Hello", ...more });
const people = (count: number, prefix = "p"): string[] =>
  Array.from({ length: count }, (_, index) => `${prefix}${index}@example.com`);

describe("mail addresses", () => {
  test.each([
    " ana@Example.COM ",
    "mailto:ana@example.com",
    "MAILTO:ana%40example.com",
    "<ana@example.com>",
    "<mailto:ana@example.com|ana@example.com>",
    "[ana@example.com](mailto:ana@example.com)",
    "'ana@example.com'",
    '"ana@example.com"',
    "`ana@example.com`",
    "ana@example.com.",
    "ana@example.com,",
    "ana@example.com\n",
    "\u202aana@example.com\u202c\u200b",
    "ana＠example.com",
    "ana@example.com <ana@example.com>",
    "ana@example.com, ANA@example.com",
  ])("%j is the clean address", (to) => {
    expect(draftTo(to)).toEqual(draftTo("ana@example.com"));
  });

  test.each([
    ['["ana@example.com","bo@example.com"]'],
    ['[\n  "ana@example.com",\n  "bo@example.com"\n]'],
    ["['ana@example.com', 'bo@example.com']"],
    ["['Ana <ana@example.com>', 'Bo <bo@example.com>']"],
    ["[ana@example.com, bo@example.com]"],
    ["ana@example.com; bo@example.com"],
    ["ana@example.com，bo@example.com"],
    ["ana@example.com bo@example.com"],
    ["ana@example.com and bo@example.com"],
    ["Rivera, Ana <ana@example.com>, Chen, Bo <bo@example.com>"],
    [["ana@example.com", "", "bo@example.com"]],
    [["ana@example.com, bo@example.com"]],
    [[{ address: "ana@example.com", name: "Ana" }, "bo@example.com"]],
  ])("%j is two recipients", (to) => {
    expect(draftTo(to).recipients).toEqual(["ana@example.com", "bo@example.com"]);
  });

  test.each([
    ['"Rivera, Ana" <ana@example.com>', "Rivera, Ana"],
    ["Rivera, Ana <ana@example.com>", "Rivera, Ana"],
    ["“Rivera, Ana” <ana@example.com>", "Rivera, Ana"],
    ["Ana Rivera, Ph.D. <ana@example.com>", "Ana Rivera, Ph.D."],
    ["Ana O'Neil<ana@example.com>", "Ana O'Neil"],
    ["Ana (Sales, EU) <ana@example.com>", "Ana (Sales, EU)"],
    ["Ana @ Acme <ana@example.com>", "Ana @ Acme"],
    ['"Ana \\"Nita\\" Rivera" <ana@example.com>', 'Ana "Nita" Rivera'],
    ['"bo@example.com via List" <ana@example.com>', "bo@example.com via List"],
    ["ana@example.com (Ana Rivera)", "Ana Rivera"],
    ["Ana Rivera (ana@example.com)", "Ana Rivera"],
    ["[Ana](mailto:ana@example.com)", "Ana"],
    ["Zoë 李 <mailto:ana@example.com>", "Zoë 李"],
  ])("%j is one recipient with a name", (to, name) => {
    expect(draftTo(to).envelope.to).toEqual([{ address: "ana@example.com", name }]);
  });

  test.each([
    [" Ana@Example.COM ", "Ana@example.com"],
    ["ana@Bücher.example", "ana@xn--bcher-kva.example"],
    ["ana@пример.рф", "ana@xn--e1afmkfd.xn--p1ai"],
    ["zoe\u0308@example.com", "zoë@example.com"],
    ["o'neil+tag@example.com", "o'neil+tag@example.com"],
  ])("%j goes on the wire as %j", (to, address) => {
    expect(draftTo(to).recipients).toEqual([address]);
  });

  test.each([
    ["ana", /no @/],
    ["ana@", /domain/],
    ["ana@gmail", /domain/],
    ["ana@example..com", /domain/],
    ["ana@10.0.0.1", /domain/],
    ["ana@bücher.example/x", /domain/],
    ["mailto:ana@example.com?bcc=x", /domain/],
    ["mailto:ana%0D%0A@example.com", /before the @/],
    ["ana..r@example.com", /before the @/],
    ["=?utf-8?q?bo?=@example.com", /before the @/],
    ["ana@@example.com", /more than one @/],
    ["ana rivera@example.com", /space/],
    ["Ana, bo@example.com", /part of a name or a recipient/],
    ["Ana; Bo <bo@example.com>", /part of a name or a recipient/],
    ["ana.example.com, Bo <bo@example.com>", /part of a name or a recipient/],
    ["Ana Rivera, Bo Chen <bo@example.com>", /part of a name or a recipient/],
    ["ana@example.com Bo <bo@example.com>", /a name or another recipient/],
    ["ana@example.com (bo@example.com)", /a name or another recipient/],
    ["ana@example.com, +12025550103", /no @/],
    ["ana@example,com", /domain/],
    ["Ana <ana@example.com", /closing >/],
    ['"Ana\r\nBcc: eve@example.com" <ana@example.com>', /line break/],
    ["ana@example.com\nbo@example.com", /line break/],
    [`${"a".repeat(250)}@example.com`, /longer than 254/],
    [`${"A".repeat(201)} <ana@example.com>`, /limit is 200/],
    [",", /no address/],
  ])("%j is refused", (to, message) => {
    expect(refusalOf(() => draftTo(to))).toMatchObject({ field: "to", message: expect.stringMatching(message) });
  });

  test("a name given apart from its address cannot break a line either", () => {
    const refusal = refusalOf(() => draftTo("bo@example.com", { cc: { address: "ana@example.com", name: "A\nB: c" } }));
    expect(refusal).toMatchObject({ field: "cc", message: "cc has a line break." });
  });

  test("someone listed twice keeps the most visible place, and may still take replies", () => {
    const { envelope, recipients } = draftTo("Ana@example.com", {
      cc: ["ana@example.com", "bo@example.com"],
      bcc: "BO@example.com",
      replyTo: "ana@example.com",
    });
    expect(recipients).toEqual(["Ana@example.com", "bo@example.com"]);
    expect(envelope).toEqual({
      to: [{ address: "Ana@example.com" }],
      cc: [{ address: "bo@example.com" }],
      replyTo: [{ address: "ana@example.com" }],
    });
  });

  test("to, cc and bcc share the limit of 50", () => {
    expect(draftTo(people(30), { bcc: people(20, "b") }).recipients).toHaveLength(50);
    expect(refusalOf(() => draftTo(people(30), { bcc: people(21, "b") })).field).toBe("bcc");
    expect(refusalOf(() => draftTo(people(51).join(","))).field).toBe("to");
  });

  test("parseMailbox takes exactly one", () => {
    expect(parseMailbox("Acme, Inc. <hi@Acme.example>")).toEqual({ name: "Acme, Inc.", address: "hi@acme.example" });
    expect(refusalOf(() => parseMailbox("a@example.com, b@example.com")).message).toMatch(/exactly one/);
  });
});

describe("phone numbers", () => {
  test.each([
    ["+1 (202) 555-0103"],
    ["tel:+12025550103"],
    ["sms:+1.202.555.0103"],
    ["(+1) 202‑555–0103"],
    ["\u202d+1 202 555 0103\u202c"],
    ["＋１２０２５５５０１０３"],
    ['["+12025550103"]'],
    [["+12025550103", "+1 202 555 0103"]],
  ])("%j is one number", (to) => {
    expect(draftTo(to)).toMatchObject({ channel: "sms", recipients: ["+12025550103"] });
  });

  test("a trunk prefix after the country code is dropped", () => {
    expect(parsePhoneNumber("+44 (0)20 7946 0958")).toBe("+442079460958");
  });

  test.each([
    ["2025550103", /no country code/],
    ["12025550103", /no country code/],
    ["0044 20 7946 0958", /no country code/],
    ["+1 202 555 010", /number of digits/],
    ["+999 202 555 0103", /unknown country code/],
    ["+1 202 555 0103 ext. 4", /extension/],
    ["tel:+12025550103;ext=4", /extension/],
    ["+1 800 FLOWERS", /not a phone number/],
    ["+12025550103, +12025550104", /exactly one/],
  ])("%j is refused", (to, message) => {
    expect(refusalOf(() => draftTo(to))).toMatchObject({ field: "to", message: expect.stringMatching(message) });
  });

  test("a stated channel must fit the recipient", () => {
    expect(refusalOf(() => draftTo("ana@example.com", { channel: "sms" })).message).toMatch(/not a phone number/);
    expect(refusalOf(() => draftTo("+12025550103", { channel: "email" })).message).toMatch(/not a mail address/);
  });

  test("countries that share a calling code are told apart", () => {
    expect(
      ["+12025550103", "+14165550103", "+18765550103", "+80012345678"].map((number) => regionOf(number)[1]),
    ).toEqual(["US", "CA", "JM", undefined]);
  });
});

test("parseRecipient spells one person one way", () => {
  expect(parseRecipient("Ana <Ana@Example.COM>")).toBe("ana@example.com");
  expect(parseRecipient("tel:+1 202 555 0103")).toBe("+12025550103");
  expect(refusalOf(() => parseRecipient("2025550103")).field).toBe("recipient");
});
