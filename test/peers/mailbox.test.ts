import { ImapFlow } from "imapflow";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../support/processes.ts";
import { receiptStack } from "../support/receipts.ts";
import * as samples from "../support/reports.ts";
import { tokenEndpoint } from "../support/token-endpoint.ts";
import { startPostfix } from "./postfix.ts";

const dovecot = (port) => `protocols = imap
auth_mechanisms = plain login xoauth2
service imap-login {
  inet_listener imap {
    port = ${port}
  }
  inet_listener imaps {
    port = 0
  }
}
namespace inbox {
  inbox = yes
  mailbox "Sent Items" {
    auto = create
    special_use = \\Sent
  }
  mailbox Spam {
    auto = create
    special_use = \\Junk
  }
}`;

/** A real Postfix and Dovecot, and the mail program of the person whose mailbox it is. */
async function mailServer() {
  const port = await freePort();
  const postfix = await startPostfix({ dovecot: dovecot(port) });
  const { user, password } = postfix.login;
  const owner = new ImapFlow({
    host: "127.0.0.1",
    port,
    auth: { user, pass: password },
    tls: { rejectUnauthorized: false },
    logger: false,
  });
  await owner.connect();
  onTestFinished(() => owner.close());
  const imap = { IMAP_URL: `imap://127.0.0.1:${port}`, IMAP_CA_FILE: postfix.certificateFile, IMAP_INTERVAL: "50ms" };
  return { postfix, owner, imap, ownLogin: { ...imap, IMAP_USER: user, IMAP_PASSWORD: password } };
}

const reportsStored = async ({ sql }) => (await sql`select from outbox.mail_reports`).length;

async function turnsPass({ sql }, turns = 2) {
  const readAt = async () => (await sql`select read_at::text from outbox.mailboxes`)[0]?.read_at;
  for (let turn = 0; turn < turns; turn += 1) await expect.poll(readAt).not.toBe(await readAt());
}

test("Postfix's own bounce is read from Dovecot, once, and the mailbox stays as it was", async () => {
  const { postfix, owner, imap } = await mailServer();
  const stack = await receiptStack({ ...postfix.relaySettings, ...imap });
  const message = await stack.send({ to: ["ana@example.com", "gone@example.com"] }, "bounced");
  expect(message.recipients).toMatchObject([{ state: "sent" }, { reason: { code: "hard_bounce" } }]);
  expect(await stack.suppressed()).toEqual(["gone@example.com"]);
  expect(await stack.check("bounces:email/default")).toMatchObject({
    title: expect.stringMatching(/^Bounces are read/),
  });

  await stack.relay.stop();
  await owner.append("INBOX", samples.autoReply(message.receipt.id, "ana@example.com"));
  await owner.append("Spam", samples.complaint(message.receipt.id, "ana@example.com"));
  await stack.startRelay();
  await expect.poll(stack.suppressed).toEqual(["ana@example.com", "gone@example.com"]);
  await turnsPass(stack);
  expect(await reportsStored(stack)).toBe(2);
  expect(await owner.status("INBOX", { messages: true, unseen: true })).toMatchObject({ messages: 2, unseen: 2 });
});

test("one OAuth2 token logs in to both Postfix and Dovecot", async () => {
  const { postfix, imap } = await mailServer();
  // Dovecot checks a token as it would a password.
  const { url, requests } = await tokenEndpoint([[200, { access_token: postfix.login.password, expires_in: 3600 }]]);
  const oauth = { SMTP_OAUTH_URL: url, SMTP_OAUTH_CLIENT_ID: "client", SMTP_OAUTH_CLIENT_SECRET: "secret" };
  const stack = await receiptStack({ ...postfix.relaySettings, SMTP_PASSWORD: "", ...oauth, ...imap });
  await stack.send({ to: "gone@example.com" }, "bounced");
  expect(requests).toHaveLength(1);
  expect(postfix.logs()).toMatch(/sasl_method=XOAUTH2.*imap-login.*method=XOAUTH2/s);
});

test("a folder that was rebuilt is read again, and a long one to its end", async () => {
  const { owner, ownLogin } = await mailServer();
  await owner.mailboxCreate("Returned mail");
  const stack = await receiptStack({ ...ownLogin, IMAP_URL: `${ownLogin.IMAP_URL}/Returned mail` });
  const [first, second] = await Promise.all(["ana", "ben"].map((name) => stack.send({ to: `${name}@example.org` })));
  await stack.relay.stop();
  for (let n = 0; n < 210; n += 1) await owner.append("Returned mail", `Subject: Note ${n}\r\n\r\nHello.`);
  await owner.append("Returned mail", samples.gmail(first.receipt.id, "ana@example.org"));
  const relay = await stack.startRelay();
  await stack.reaches(first.id, "bounced");
  await relay.stop();

  await owner.mailboxDelete("Returned mail");
  await owner.mailboxCreate("Returned mail");
  await owner.append("Returned mail", samples.exim(second.receipt.id, "ben@example.org"));
  await stack.startRelay();
  await stack.reaches(second.id, "bounced");
});

test("a copy in the Sent folder settles an unconfirmed mail, but not an earlier attempt's copy", async () => {
  const { owner, ownLogin } = await mailServer();
  const stack = await receiptStack({ ...ownLogin, RELAY_BACKOFF: "10ms" });
  stack.smtp.script = ({ step, recipients }) =>
    step === "stored" && !recipients.includes("first@example.org") ? { kind: "reset" } : undefined;
  const found = await stack.send({ to: "ana@example.org" }, "unconfirmed");
  const absent = await stack.send({ to: "ben@example.org" }, "unconfirmed");
  const retried = await stack.send({ to: ["first@example.org", "defer-once@example.org"] }, "unconfirmed");
  const [foundCopy, , firstCopy, secondCopy] = stack.smtp.received.all;
  for (const { raw } of [firstCopy, foundCopy]) await owner.append("Sent Items", raw);

  const { receipt } = await stack.reaches(found.id, "sent");
  expect(receipt).toMatchObject({ id: foundCopy.messageId, evidence: "sent_folder", response: "Found in Sent Items." });
  await stack.sql`update outbox.follow_ups set check_at = now(), checks = 0 where check_at is not null`;
  await turnsPass(stack, 3);
  expect([await stack.state(absent.id), await stack.state(retried.id)]).toEqual(["unconfirmed", "unconfirmed"]);

  await owner.append("Sent Items", secondCopy.raw);
  await stack.reaches(retried.id, "sent");
  expect(stack.smtp.received.count).toBe(4);
});

test("a wrong password shows in status and in doctor, while mail still goes out", async () => {
  const { postfix, imap } = await mailServer();
  const settings = { ...postfix.relaySettings, ...imap };
  const stack = await receiptStack({ ...settings, IMAP_PASSWORD: "wrong-p4ssw0rd" });
  await stack.send({ to: "ana@example.com" });
  await expect
    .poll(() => stack.check("bounces:email/default"))
    .toMatchObject({ status: "failing", quiet: false, title: expect.stringMatching(/login was refused/) });

  const mailboxCheck = async (more) => {
    const env = { ...settings, DATABASE_URL: stack.url.reveal(), ...more };
    const { checks } = JSON.parse((await stack.cli(["doctor", "--json"], { env })).stdout);
    return checks.find(({ id }) => id === "bounces:email/default");
  };
  expect(await mailboxCheck({})).toMatchObject({
    status: "ok",
    found: expect.stringMatching(/INBOX.*Spam.*Sent Items/),
  });
  expect((await mailboxCheck({ IMAP_SENT: "Nowhere" })).title).toMatch(/a folder cannot be opened/);
  expect((await mailboxCheck({ IMAP_CA_FILE: "", IMAP_TLS: "required" })).title).toMatch(/no secure connection/);
});
