import fc from "fast-check";
import { expect, test } from "vitest";
import * as samples from "../../../test/support/reports.ts";
import { Fields } from "../src/providers/reports/fields.ts";
import { mayBeReport, readReport } from "../src/providers/reports/read.ts";

const id = "<0190a1b2-0000-7000-8000-000000000001@example.com>";
const to = "ben@example.org";
const read = (mail, options) => readReport(Buffer.from(mail), options);
const hardBounce = { event: "failed", suppresses: true, reason: { code: "hard_bounce" } };

const { gmail, microsoft, ses, exim, eximPlain } = samples;
test.each(Object.entries({ gmail, microsoft, ses, exim, eximPlain }))(
  "reads a hard bounce from %s",
  async (_, sample) => {
    const { messageIds, entries } = await read(sample(id, to));
    expect([...new Set(messageIds)]).toEqual([id]);
    expect(entries).toMatchObject([{ ...hardBounce, addresses: [to] }]);
  },
);

test.each([
  ["5.1.1", "550 5.1.1 <quota@example.org>: Recipient address rejected", "hard_bounce"],
  ["5.0.0", "550 5.1.1 gone", "hard_bounce"],
  ["5.4.4", "Host or domain name not found", "hard_bounce"],
  ["5.2.1", "550 5.2.1 This account is disabled", "hard_bounce"],
  ["5.4.1", "550 5.4.1 Recipient address rejected: Access denied", "hard_bounce"],
  ["5.5.0", "550 5.5.0 Requested action not taken: mailbox unavailable", "hard_bounce"],
  ["5.2.2", "552 5.2.2 The inbox is out of storage space", "mailbox_full"],
  ["5.0.0", "550 Mailbox unavailable: user is over quota", "mailbox_full"],
  ["4.2.2", "452 4.2.2 try later", "mailbox_full"],
  ["4.4.7", "554 4.4.7 Message expired: <450 4.1.1 user unknown>", "delivery_expired"],
  ["5.2.1", "550 5.2.1 The user is receiving mail at a rate that is too high", "policy_refused"],
  ["5.7.26", "550 5.7.26 The DKIM key does not exist", "policy_refused"],
  ["5.1.8", "553 5.1.8 Domain of sender address does not exist", "policy_refused"],
  ["5.0.0", "550 Sender verify failed: Unrouteable address", "policy_refused"],
  ["5.0.0", "550 Requested action not taken: mailbox unavailable 550 invalid DNS MX record", "policy_refused"],
  ["5.0.0", "550 Requested action not taken: mailbox unavailable 550 Reject due to policy", "policy_refused"],
  ["5.0.0", "553 The From address does not exist", "policy_refused"],
  ["5.1.1", "550 5.1.1 <support@example.com> sender rejected", "policy_refused"],
  ["5.2.2", "554 5.2.2 Submission quota exceeded", "policy_refused"],
  ["5.0.0", "450 Mailbox unavailable", "delivery_expired"],
  ["5.1.1", "550 5.1.1 spam1.example.net has no such user", "hard_bounce"],
  ["5.1.1", "550 5.1.1 User unknown in relay recipient table", "hard_bounce"],
  ["5.0.350", "550 5.0.350 Remote server returned an error -> 550 5.1.1 gone", "hard_bounce"],
  ["4.0.0", "DNS Error: DNS type 'mx' lookup of example.invalid responded with code NXDOMAIN", "hard_bounce"],
  ["4.0.0", "DNS Error: DNS type 'a' lookup of mx.example.org responded with code NXDOMAIN", "delivery_expired"],
  ["5.3.4", "552 5.3.4 too big", "too_large"],
  ["5.0.0", "554 no, says 10.5.1.1", "undelivered"],
])("%s %s is %s", async (status, diagnostic, code) => {
  const { entries } = await read(samples.postfix(id, [to, "failed", status, diagnostic]));
  expect(entries).toMatchObject([{ reason: { code, message: diagnostic }, suppresses: code === "hard_bounce" }]);
});

test("Exim's 5.0.0 for a full mailbox suppresses nobody", async () => {
  const { entries } = await read(samples.exim(id, to, "mailbox is full: retry timeout exceeded"));
  expect(entries).toMatchObject([{ reason: { code: "mailbox_full" }, suppresses: false }]);
});

test.each([
  ["SMTP error from remote mail server after MAIL FROM:<support@example.com>:", "policy_refused"],
  ["retry timeout exceeded", "delivery_expired"],
  ["SMTP error from remote mail server after RCPT TO:<ben@example.org>:", "hard_bounce"],
])("the same reply, explained with %j, is %s", async (why, code) => {
  const mail = samples.exim(id, to, why).replace("5.0.0", "5.0.0\r\nDiagnostic-Code: smtp; 550 Invalid address");
  expect((await read(mail)).entries).toMatchObject([{ reason: { code }, suppresses: code === "hard_bounce" }]);
});

test("a status part counts from any sender, and prose only from a mail system", async () => {
  const mixed = samples.ses(id, to).replace("MAILER-DAEMON", "no-reply").replace("multipart/report", "multipart/mixed");
  expect((await read(mixed)).entries).toMatchObject([hardBounce]);
  expect(mayBeReport(new Fields(`Return-Path: <>\r\n${mixed}`))).toBe(true);
  expect(await read(samples.autoReply(id, "complaints@example.org"))).toBeUndefined();
});

test("keeps recipients apart, and names a forwarded one as it was addressed", async () => {
  const forwardedTo = ["ana@bücher.example", "failed", "5.1.1", "550 gone", "ana@example.net"];
  const { entries } = await read(
    samples.postfix(id, forwardedTo, [to, "delayed", "4.4.1"], ["c@x.example", "delivered"]),
  );
  expect(entries).toMatchObject([
    { ...hardBounce, addresses: ["ana@xn--bcher-kva.example", "ana@example.net"] },
    { event: "underway", suppresses: false },
    { event: "delivered", suppresses: false },
  ]);
});

test("a bounce of someone's reply is not about the mail that they replied to", async () => {
  const reply = samples.gmail("<reply@example.com>", to).replace("Subject:", `In-Reply-To: ${id}\r\nSubject:`);
  expect((await read(`References: ${id}\r\n${reply}`)).messageIds).not.toContain(id);
});

test("reads complaints, with the recipient named or hidden", async () => {
  for (const mail of [samples.complaint(id, to), samples.outlookComplaint(id, to)]) {
    expect(await read(mail)).toMatchObject({ messageIds: [id], entries: [{ event: "complaint", addresses: [to] }] });
  }
  expect((await read(samples.complaint(id))).entries).toMatchObject([{ addresses: [], suppresses: true }]);
});

test.each([
  ["an auto-reply", samples.autoReply(id, to)],
  ["a DMARC failure", samples.complaint(id, to, "auth-failure")],
  ["word that it is not spam", samples.complaint(id, to, "not-spam")],
  ["a bounce that someone forwarded to the mailbox", samples.forwarded(samples.gmail(id, to))],
])("%s is no report", async (_, mail) => {
  expect(await read(mail)).toBeUndefined();
});

test("a report is the same however it was saved or forwarded", async () => {
  const mail = samples.gmail(id, to);
  const expected = await read(mail);
  for (const saved of [
    mail.replaceAll("\r\n", "\n"),
    `\ufeff${mail}`,
    Buffer.from(`\ufeff${mail}`, "utf16le"),
    `From MAILER-DAEMON Mon Jan  4 05:00:00 2027\n${mail}`,
    mail.replaceAll("\r\n", "\r"),
    mail.replaceAll("\r\n", "\r\r\n"),
    samples.forwarded(mail),
    samples.forwarded(mail).replace("ana@", "postmaster@"),
    samples.forwarded(mail).replace("message/rfc822", "application/octet-stream; name=Returned.eml"),
  ]) {
    expect(await read(saved, { mayBeForwarded: true })).toEqual(expected);
  }
});

test("a damaged report gives only what Postgres can store", async () => {
  const mails = [samples.gmail(id, to), samples.eximPlain(id, to), samples.complaint(id, to)];
  const noise = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\0", "\\x{d800}", "\\x{00}", "\r\n\r\n"));
  const property = fc.asyncProperty(fc.constantFrom(...mails), fc.nat(1200), noise, async (mail, at, inserted) => {
    const report = await read(mail.slice(0, at) + inserted + mail.slice(at));
    expect(JSON.stringify(report ?? {})).not.toMatch(/\\u(0000|d[89a-f])/);
  });
  await fc.assert(property, { seed: 6, numRuns: 300 });
});
