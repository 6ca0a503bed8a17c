import { explain } from "@outbox/core";
import { expect, test } from "vitest";
import { failOnce, gist, login, reply, smtpLink } from "./links.ts";

const replies = {
  "account: login_refused": [
    ["auth", "535 5.7.8 Username and Password not accepted"],
    ["auth", "534 5.7.9 Application-specific password required"],
    ["mail", "530 5.7.0 Authentication required"],
    ["mail", "550 5.7.30 Basic authentication is not supported for Client Submission"],
    ["rcpt", "550 5.7.57 Client not authenticated to send mail"],
  ],
  "account: tls_failed": [
    ["auth", "530 5.7.0 Must issue a STARTTLS command first"],
    ["mail", "530 5.7.0 Must issue a STARTTLS command first"],
    ["auth", "538 5.7.11 Encryption required for requested authentication mechanism"],
  ],
  "account: sender_refused": [
    ["dot", "550 5.7.60 Client does not have permissions to send as this sender"],
    ["dot", "550 5.1.8 Access denied, bad outbound sender"],
    ["dot", "550 5.2.252 Sender throttled"],
    ["dot", "554 Message rejected: Email address is not verified"],
    ["rcpt", "553 5.7.1 <support@example.com>: Sender address rejected: not owned by user outbox"],
    ["rcpt", "450 4.1.8 <support@example.com>: Sender address rejected: Domain not found"],
    ["rcpt", "554 5.7.1 <localhost[127.0.0.1]>: Client host rejected: Access denied"],
  ],
  "account: quota_exceeded": [
    ["data", "550 5.4.5 Daily user sending limit exceeded.\n5.4.5 See the help pages."],
    ["dot", "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException"],
    ["dot", "554 5.2.2 mailbox full;\nSTOREDRV.Submission.Exception:QuotaExceededException"],
    ["dot", "554 5.2.2 Submission quota exceeded"],
    ["rcpt", "550 5.1.90 The daily limit for recipients is reached"],
    ["dot", "454 Throttling failure: Daily message quota exceeded"],
  ],
  "account: rate_limited": [
    ["connect", "421 4.7.0 Too many connections"],
    ["dot", "432 4.3.2 Concurrent connections limit exceeded"],
    ["dot", "454 Throttling failure: Maximum sending rate exceeded"],
  ],
  "later: deferred": [
    ["rcpt", "450 4.2.1 Receiving mail too quickly"],
    ["rcpt", "452 4.2.2 Over quota"],
    ["rcpt", "452 4.5.3 Too many recipients"],
    ["rcpt", "552 5.5.3 Too many recipients"],
    ["rcpt", "503 5.5.1 Bad sequence of commands"],
    ["rcpt", "454 4.7.1 <rate@corporate.example>: Relay access denied"],
    ["rcpt", "454 4.7.1 <daily@example.com>: Relay access denied"],
  ],
  "refused: recipient_refused": [
    ["rcpt", "550 5.1.1 No such user"],
    ["rcpt", "553 5.1.3 Bad address"],
    ["rcpt", "550 5.2.1 Mailbox disabled"],
    ["rcpt", "550 5.1.1 <SubmissionQuotaExceeded@example.com>: User unknown"],
  ],
  "refused: mailbox_full": [
    ["rcpt", "552 5.2.2 Over quota"],
    ["rcpt", "552 Exceeded storage allocation"],
  ],
  "refused: too_large": [
    ["mail", "552 5.3.4 Message size exceeds fixed limit"],
    ["dot", "552 5.3.4 Message too big"],
  ],
  "refused: policy_refused": [
    ["dot", "550 5.7.1 This looks like spam"],
    ["dot", "552 5.7.0 The attachment is blocked"],
  ],
  "refused: content_refused": [["dot", "554 5.6.0 Malformed message"]],
};

const cases = Object.entries(replies).flatMap(([expected, rows]) => rows.map(([step, line]) => [line, step, expected]));

test.for(cases)("%j at %s is %s", async ([line, step, expected]) => {
  const { smtp, send } = await smtpLink();
  failOnce(smtp, step, reply(Number(line.slice(0, 3)), line.slice(4)));
  const outcome = await send();
  expect(gist(outcome)).toBe(expected);
  expect(outcome.reason.message).toContain(line.slice(4).split("\n")[0]);
  expect(explain(outcome.reason.code).summary).not.toBe(outcome.reason.code);
});

const base64 = (text) => Buffer.from(text).toString("base64");
const secrets = [base64(`\0${login.user}\0${login.password}`), base64(login.password), login.password];

test.for(["connect", "auth", "mail", "rcpt", "data", "dot"])("a password echoed at %s is masked", async (step) => {
  const echo = `${secrets.join(" ")}\u001b[2J`;
  for (const fault of [reply(550, echo), reply(421, echo), { kind: "garbage", text: echo }]) {
    const { smtp, send } = await smtpLink();
    failOnce(smtp, step, fault);
    const { reason, rejected = [] } = await send();
    for (const { message } of [reason, ...[...rejected].map(([, verdict]) => verdict.reason)]) {
      expect(message).toMatch(/\[secret\] \[secret\] \[secret\] \[2J$/);
      for (const secret of secrets) expect(message).not.toContain(secret);
    }
  }
});

test("a password echoed in the acceptance is masked in the receipt", async () => {
  const { smtp, send } = await smtpLink();
  failOnce(smtp, "dot", reply(250, `ok ${login.password}`));
  expect((await send()).receipt.response).toBe("250 ok [secret]");
});

test("a password that looks like a reply code does not change what the reply means", async () => {
  const { send } = await smtpLink({ login: { user: "outbox", password: "451" } });
  expect(gist(await send(["defer@example.com"]))).toBe("later: deferred");
});
