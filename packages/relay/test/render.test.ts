import { domainToASCII } from "node:url";
import { type Draft, type Mailbox, Refusal } from "@outbox/core";
import { limits, parseDraft } from "@outbox/core/draft";
import fc from "fast-check";
import { type AddressObject, type ParsedMail, simpleParser } from "mailparser";
import { expect, test } from "vitest";
import { renderMail } from "../src/providers/smtp/render.ts";

const from = { name: "Acme, Inc.", address: "hello@acme.example" };
const draft = (fields: object): Draft => parseDraft({ to: "ana@example.com", text: "Hello", ...fields });
const render = ({ envelope, body }: Draft): Buffer =>
  renderMail({ from, messageId: "<1@acme.example>", date: new Date("2027-03-01T09:00:00Z"), envelope, body });
const read = (raw: Buffer): Promise<ParsedMail> =>
  simpleParser(raw, { skipHtmlToText: true, skipTextToHtml: true, keepCidLinks: true });

// mailparser shows punycode domains in Unicode.
const mailboxesOf = (header: AddressObject | AddressObject[] | undefined): Mailbox[] | undefined =>
  (header as AddressObject | undefined)?.value.map(({ address = "", name }) => ({
    address: address.replace(/[^@]+$/, domainToASCII),
    name: name || undefined,
  }));

// Mail has one kind of line break, and SMTP ends the last line.
const asRead = (body: string | false | undefined): string => (body || "").replace(/\r\n?/g, "\n").replace(/\n$/, "");

test("a plain mail is exactly these bytes", () => {
  const fields = { cc: "Bo <bo@example.com>", bcc: "eve@example.com", subject: "Refund", text: "One\n.\nTwo" };
  expect(render(draft({ ...fields, inReplyTo: "<b@x.example>", references: "<a@x.example>" })).toString()).toBe(
    [
      'From: "Acme, Inc." <hello@acme.example>',
      "To: ana@example.com",
      "Cc: Bo <bo@example.com>",
      "Subject: Refund",
      "Message-ID: <1@acme.example>",
      "In-Reply-To: <b@x.example>",
      "References: <a@x.example>",
      " <b@x.example>",
      "Date: Mon, 01 Mar 2027 09:00:00 +0000",
      "MIME-Version: 1.0",
      "Content-Type: text/plain; charset=utf-8",
      "Content-Transfer-Encoding: 7bit",
      "",
      "One",
      ".",
      "Two",
      "",
    ].join("\r\n"),
  );
});

test("a non-ASCII local part is the only thing sent in 8 bits", () => {
  const raw = render(draft({ to: "Zoë <zoë@bücher.example>", subject: "Grüße", text: "Grüße" })).toString();
  expect(raw).toContain("<zoë@xn--bcher-kva.example>");
  expect(raw.match(/\P{ASCII}/gu)).toEqual(["ë"]);
});

test("text that looks like an encoded word stays text", async () => {
  const word = "=?UTF-8?B?SGk=?=";
  const attachments = [{ filename: word, content: "aGk=" }];
  const mail = await read(
    render(draft({ to: { address: "ana@example.com", name: word }, subject: word, attachments })),
  );
  expect(mail.subject).toBe(word);
  expect(mailboxesOf(mail.to)).toEqual([{ address: "ana@example.com", name: word }]);
  expect(mail.attachments[0]?.filename).toBe(word);
});

test("a body that quotes a whole rendered mail cannot end its part", async () => {
  const fields = { html: "<p>Hi</p>", attachments: [{ filename: "a.bin", content: "aGk=" }] };
  const text = render(draft(fields)).toString();
  const mail = await read(render(draft({ ...fields, text })));
  expect(asRead(mail.text)).toBe(asRead(text));
  expect(mail.attachments).toHaveLength(1);
});

test("values at their limits keep every line within 998 bytes", () => {
  const id = `<${"i".repeat(limits.messageIdLength - 4)}@x>`;
  const raw = render(
    draft({
      to: { address: `${"a".repeat(242)}@example.com`, name: '"'.repeat(limits.nameLength) },
      subject: "s".repeat(limits.subjectLength),
      text: "t".repeat(5000),
      inReplyTo: id,
      references: id.replace("x", "y"),
      attachments: [
        { filename: "李".repeat(limits.filenameLength), contentType: `a/${"b".repeat(253)}`, content: "aGk=" },
      ],
    }),
  );
  expect(raw.toString("latin1")).not.toMatch(/^.{999}/m);
});

test("the largest attachment arrives intact", async () => {
  const content = Buffer.alloc(limits.mailBytes - 5, "seventeen letters");
  const mail = await read(render(draft({ attachments: [{ filename: "a.bin", content: content.toString("base64") }] })));
  expect(mail.attachments[0]?.content.equals(content)).toBe(true);
});

test("an attachment whose content is gone is an error, not an empty file", () => {
  const { envelope, ...rest } = draft({ attachments: [{ filename: "a.bin", content: "aGk=" }] });
  expect(() => render({ ...rest, envelope, body: { text: "Hello" } })).toThrow(/no stored content/);
});

const joined = (unit: fc.Arbitrary<string>, maxLength: number): fc.Arbitrary<string> =>
  fc.array(unit, { minLength: 1, maxLength, size: "max" }).map((parts) => parts.join(""));
const awkward = fc.constantFrom(..." \".,;:<>()=?_%*'", "  ", "word ", "Ana", "x".repeat(40), "=?UTF-8?Q?a?=", "=41");
const phrase = (maxLength: number): fc.Arbitrary<string> =>
  fc.oneof(
    joined(awkward, maxLength),
    joined(fc.oneof(awkward, fc.constantFrom("é", "李", "😀", "\u00a0")), maxLength),
    fc.string({ unit: "grapheme", minLength: 1, maxLength }),
  );
const body = joined(
  fc.oneof(phrase(12), fc.constantFrom("\n", "\r\n", "\r", "\n.\n", "\t", "\\", "\n--=_outbox_mixed\n")),
  12,
);
const mailbox = fc.record(
  { address: fc.oneof(fc.emailAddress(), fc.constantFrom("Zoë@example.com", "ana@bücher.example")), name: phrase(10) },
  { requiredKeys: ["address"] },
);
const mailboxes = fc.array(mailbox, { minLength: 1, maxLength: 3 });
const attachment = fc.record({
  filename: phrase(15),
  content: fc
    .uint8Array({ minLength: 1, maxLength: 300, size: "max" })
    .map((bytes) => Buffer.from(bytes).toString("base64")),
});
const acceptedDrafts = fc
  .record(
    {
      to: mailboxes,
      cc: mailboxes,
      bcc: mailboxes,
      replyTo: mailboxes,
      subject: phrase(40),
      text: body,
      html: body,
      attachments: fc.array(attachment, { maxLength: 2 }),
    },
    { requiredKeys: ["to"] },
  )
  .map((input) => {
    try {
      return parseDraft(input);
    } catch (error) {
      if (error instanceof Refusal) return undefined;
      throw error;
    }
  })
  .filter((accepted) => accepted !== undefined);

test("any accepted draft reads back the same", async () => {
  await fc.assert(
    fc.asyncProperty(acceptedDrafts, async (accepted) => {
      const { envelope, body } = accepted;
      const mail = await read(render(accepted));
      for (const field of ["to", "cc", "replyTo"] as const) expect(mailboxesOf(mail[field])).toEqual(envelope[field]);
      expect(mail.bcc).toBeUndefined();
      expect(mail.subject).toBe(envelope.subject);
      expect(asRead(mail.text)).toBe(asRead(body.text));
      expect(asRead(mail.html)).toBe(asRead(body.html));
      expect(mail.attachments.map(({ filename, contentType, size }) => ({ filename, contentType, size }))).toEqual(
        envelope.attachments ?? [],
      );
      expect(mail.attachments.map(({ content }) => content.toString("base64"))).toEqual(body.attachments ?? []);
    }),
    { seed: 1, numRuns: 400 },
  );
});

test("any accepted draft is short 7-bit lines that end in CRLF", () => {
  fc.assert(
    fc.property(acceptedDrafts, (accepted) => {
      const lines = render(accepted).toString().replaceAll("Zoë@", "Zoe@").split("\r\n");
      expect(lines.pop()).toBe("");
      // Only an address cannot be folded.
      expect(lines.filter((line) => /[^\t -~]/.test(line) || (line.length > 78 && !line.includes("@")))).toEqual([]);
    }),
    { seed: 2, numRuns: 1000 },
  );
});
