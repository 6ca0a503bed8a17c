import { randomBytes } from "node:crypto";
import { simpleParser } from "mailparser";
import { expect, test } from "vitest";
import { countsReach, relayHere, troubleOf } from "../support/relays.ts";
import { prepareStack } from "../support/stack.ts";
import { startPostfix } from "./postfix.ts";

async function onlyMail(postfix, name) {
  await expect.poll(() => postfix.mailbox(name)).toHaveLength(1);
  return postfix.mailbox(name)[0];
}

test("a mail goes through STARTTLS and a login, and reads back from the mailbox as it was drafted", async () => {
  const [stack, postfix] = await Promise.all([prepareStack(), startPostfix()]);
  await Promise.all([stack.start("api"), stack.start("relay", postfix.relaySettings)]);
  const text = `Grüße, Ana.\n.\n..two dots\n${"A long line. ".repeat(200)}The end.\n`;
  const invoice = randomBytes(300_000);
  const { id } = await stack.client().send({
    to: "Ana Müller <ana@example.com>",
    bcc: "ben@example.com",
    subject: "Rückerstattung ✓",
    text,
    html: "<p>Grüße</p>",
    attachments: [{ filename: "März.pdf", contentType: "application/pdf", content: invoice.toString("base64") }],
  });
  const { receipt } = await stack.reaches(id, "sent");

  const raw = await onlyMail(postfix, "ana");
  const mail = await simpleParser(raw);
  expect(mail).toMatchObject({
    subject: "Rückerstattung ✓",
    messageId: receipt.id,
    to: { value: [{ name: "Ana Müller", address: "ana@example.com" }] },
    html: "<p>Grüße</p>",
    attachments: [{ filename: "März.pdf" }],
  });
  expect(mail.text.trim()).toBe(text.trim());
  expect(mail.attachments[0].content.equals(invoice)).toBe(true);
  // ESMTPSA is mail that came over TLS, after a login (RFC 3848).
  const [, queueId] = /queued as (\w+)/.exec(receipt.response);
  expect(String(raw)).toContain(`with ESMTPSA id ${queueId}`);
  expect(String(raw)).not.toContain("ben@example.com");
  expect((await simpleParser(await onlyMail(postfix, "ben"))).messageId).toBe(receipt.id);
});

test("Postfix's refusals become dead letters, for those recipients alone", async () => {
  const settings = { message_size_limit: 50_000 };
  const [stack, postfix] = await Promise.all([prepareStack(), startPostfix({ settings })]);
  await relayHere(stack, { ...postfix.relaySettings, SMTP_CONNECTIONS: "1" });
  const messages = await stack.submit([
    { to: "nobody@example.com" },
    { to: "ana@elsewhere.example" },
    { to: "ben@example.com", text: "A long letter. ".repeat(5000) },
    { to: ["ana@example.com", "unknown@example.com"] },
  ]);
  await countsReach(stack, { dead: 4 });
  expect(await Promise.all(messages.map(({ id }) => stack.get(id)))).toMatchObject([
    { reason: { code: "recipient_refused", message: expect.stringContaining("550 5.1.1") } },
    { reason: { code: "policy_refused", message: expect.stringContaining("Relay access denied") } },
    { reason: { code: "too_large" } },
    { recipients: [{ state: "sent" }, { state: "dead" }] },
  ]);
  await onlyMail(postfix, "ana");
});

test("each mistake in the settings rests the account, and the mail goes once they are right", async () => {
  const [stack, postfix] = await Promise.all([prepareStack(), startPostfix()]);
  await stack.account();
  const { id } = await stack.draft({ to: "ana@example.com" });
  for (const [mistake, trouble] of [
    [{ SMTP_CA_FILE: undefined, SMTP_TLS: "required" }, "tls_failed"],
    [{ SMTP_USER: undefined, SMTP_PASSWORD: undefined }, "sender_refused"],
    [{ SMTP_TLS: "off" }, "tls_failed"],
    [{ SMTP_PASSWORD: "mistyped" }, "login_refused"],
  ]) {
    const relay = await relayHere(stack, { ...postfix.relaySettings, ...mistake });
    await expect.poll(() => troubleOf(stack)).toBe(trouble);
    await relay.stop();
  }
  // On loopback, the certificate need not be known.
  await relayHere(stack, { ...postfix.relaySettings, SMTP_CA_FILE: undefined });
  expect(await stack.reaches(id, "sent")).toMatchObject({ attempts: 1 });
  await onlyMail(postfix, "ana");
});

test("a mail that is withheld before its dot is never delivered", async () => {
  const [stack, postfix] = await Promise.all([prepareStack(), startPostfix()]);
  await stack.account();
  const withheld = await stack.draft({ to: "ana@example.com" });
  // Lets it expire between its claim and its mark.
  await stack.sql`
    create function outbox.expire_at_claim() returns trigger language plpgsql as
      $$ begin new.expires_at := now(); return new; end $$;
    create trigger expire_at_claim before update of attempt on outbox.messages for each row
      execute function outbox.expire_at_claim()`.simple();
  await relayHere(stack, postfix.relaySettings);
  expect((await stack.reaches(withheld.id, "dead")).history.map(({ event }) => event)).toContain("handed back");
  await stack.sql`drop trigger expire_at_claim on outbox.messages`;
  await stack.draft({ to: "ben@example.com" });
  await onlyMail(postfix, "ben");
  expect(postfix.mailbox("ana")).toEqual([]);
});

test("a bounce comes back to the sender's mailbox, and names the receipt's Message-ID", async () => {
  const [stack, postfix] = await Promise.all([prepareStack(), startPostfix()]);
  await relayHere(stack, postfix.relaySettings);
  const { receipt } = await stack.reaches((await stack.draft({ to: "gone@example.com" })).id, "sent");
  const bounce = String(await onlyMail(postfix, "support"));
  expect(bounce).toMatch(/Final-Recipient: rfc822; gone@example\.com.*Action: failed\s+Status: 5\.1\.1/s);
  expect(bounce).toContain(`Message-ID: ${receipt.id}`);
});
