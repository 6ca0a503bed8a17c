// Reports in the shapes that each system sends. The wording is abridged, and every name is made up.

let serial = 0;
const crlf = (text) => text.replace(/\r?\n/g, "\r\n");

function head(from, more = "") {
  serial += 1;
  return `From: ${from}\nTo: support@example.com\nMessage-ID: <report-${serial}@mx.example.net>\nMIME-Version: 1.0\n${more}`;
}

const original = (id, to, more = "") =>
  `From: support@example.com\nTo: ${to}\n${more}Message-ID: ${id}\nSubject: Refund\n`;

function multipart(type, parts, boundary = "outer") {
  const bodies = parts.map((part) => `--${boundary}\n${part}\n`).join("");
  return `Content-Type: ${type};\n\tboundary="${boundary}"\n\n${bodies}--${boundary}--\n`;
}

const typed = (type, body) => `Content-Type: ${type}\n\n${body}`;
const deliveryReport = (parts) => multipart("multipart/report; report-type=delivery-status", parts);

/** Each recipient is `[address, action, status, diagnostic, finalAddress]`. */
export function postfix(id, ...recipients) {
  const blocks = recipients.map(
    ([to, action = "failed", status = "5.1.1", diagnostic = "550 5.1.1 User unknown", final = to]) =>
      `Final-Recipient: rfc822; ${final}\nOriginal-Recipient: rfc822;${to}\nAction: ${action}\nStatus: ${status}\nDiagnostic-Code: smtp; ${diagnostic}\n`,
  );
  return crlf(
    head("MAILER-DAEMON@mx.example.net (Mail Delivery System)", "Auto-Submitted: auto-replied\n") +
      deliveryReport([
        typed("text/plain", "This is the mail system at host mx.example.net.\n"),
        typed("message/delivery-status", ["Reporting-MTA: dns; mx.example.net\n", ...blocks].join("\n")),
        typed("text/rfc822-headers", original(id, recipients[0][0])),
      ]),
  );
}

export function gmail(id, to) {
  const forPeople = multipart(
    "multipart/alternative",
    [typed("text/plain", "** Address not found **\n"), typed("text/html", "<h2>Address not found</h2>")],
    "inner",
  );
  const icon = "Content-Type: image/png; name=icon.png\nContent-Transfer-Encoding: base64\n\niVBORw0KGgo=";
  return crlf(
    head("Mail Delivery Subsystem <mailer-daemon@googlemail.com>", `X-Failed-Recipients: ${to}\nIn-Reply-To: ${id}\n`) +
      deliveryReport([
        multipart("multipart/related", [forPeople, icon], "related"),
        typed(
          "message/delivery-status",
          `Reporting-MTA: dns; googlemail.com\nX-Original-Message-ID: ${id}\n\nFinal-Recipient: rfc822; ${to}\nAction: failed\nStatus: 5.1.1\nDiagnostic-Code: smtp; 550-5.1.1 No account has that\n name.\n 550 5.1.1 https://support.example.com/?p=NoSuchUser - gsmtp\n`,
        ),
        typed("message/rfc822", `${original(id, to)}\nIt is on its way.`),
      ]),
  );
}

export function microsoft(id, to) {
  return crlf(
    head("Microsoft Outlook\n\t<MicrosoftExchange329e71ec88ae4615bbc36ab6ce41109e@example.onmicrosoft.com>") +
      deliveryReport([
        `Content-Type: text/plain\nContent-Transfer-Encoding: quoted-printable\n\nYour message couldn't be deliv=\nered.`,
        typed(
          "message/delivery-status",
          `Reporting-MTA: dns;AM0PR01MB0001.eurprd01.prod.outlook.com\n\nFinal-Recipient: rfc822;${to.toUpperCase()}\nAction: failed\nStatus: 5.1.10\nDiagnostic-Code: smtp;550 5.1.10 RESOLVER.ADR.RecipientNotFound; Recipient not found by SMTP address lookup\n\n`,
        ),
        typed("message/rfc822", `From: support@example.com\nMessage-ID:\n ${id}\n\nIt is on its way.`),
      ]),
  );
}

export function ses(id, to) {
  return crlf(
    head("MAILER-DAEMON@eu-west-1.amazonses.com") +
      deliveryReport([
        typed("text/plain", `Delivery failed for:\n${to}`),
        typed(
          "message/delivery-status",
          `Reporting-MTA: dsn; a1-2.smtp-out.amazonses.com\n\nAction: failed\nFinal-Recipient: rfc822; ${to}\nDiagnostic-Code: smtp; 550 5.1.1 user unknown\nStatus: 5.1.1\n\n`,
        ),
        typed("message/rfc822", `${original(id, to)}\nIt is on its way.`),
      ]),
  );
}

const eximProse = (to, why) =>
  `A message could not be delivered. This is a permanent error. The following address(es) failed:\n\n  ${to}\n    ${why}\n`;

export function exim(id, to, why = "Unrouteable address") {
  return crlf(
    head("Mail Delivery System <Mailer-Daemon@mx.example.net>", `X-Failed-Recipients: ${to}\n`) +
      deliveryReport([
        typed("text/plain", eximProse(to, why)),
        typed(
          "message/delivery-status",
          `Reporting-MTA: dns; mx.example.net\n\nAction: failed\nFinal-Recipient: rfc822;${to}\nStatus: 5.0.0\n`,
        ),
        typed("message/rfc822", `${original(id, to)}\nIt is on its way.`),
      ]),
  );
}

export function eximPlain(id, to) {
  const why = `SMTP error from remote mail server after RCPT TO:<${to}>:\n    host mx.example.org [192.0.2.1]: 550 No such user here`;
  return crlf(
    `${head("Mail Delivery System <Mailer-Daemon@mx.example.net>", `X-Failed-Recipients: ${to}\n`)}\n${eximProse(to, why)}
------ This is a copy of the message, including all the headers. ------
------ The body of the message is 20000 characters long; only the first 10 are included here.

${original(id, to)}\nIt is on i`,
  );
}

export function complaint(id, to, type = "abuse") {
  return crlf(
    head("feedback@isp.example") +
      multipart("multipart/report; report-type=feedback-report", [
        typed("text/plain", "A user has reported a mail."),
        typed(
          "message/feedback-report",
          `Feedback-Type: ${type}\nUser-Agent: Loop/1\nVersion: 1\n${to ? `Original-Rcpt-To: <${to}>\n` : ""}`,
        ),
        typed("message/rfc822", `${original(id, "redacted@isp.example")}\nIt is on its way.`),
      ]),
  );
}

export function outlookComplaint(id, to) {
  const quoted = `${original(id, to, `X-HmXmrOriginalRecipient: <${to}>\n`)}\nIt is on its way.`;
  return crlf(head("<staff@hotmail.com>") + multipart("multipart/mixed", [typed("message/rfc822", quoted)]));
}

export function autoReply(id, from) {
  return crlf(
    `${head(from, `Auto-Submitted: auto-replied\nIn-Reply-To: ${id}\n`)}\nI am away, so your mail could not be delivered to me. Try\n\n${from}\n550 5.1.1\n`,
  );
}

export function forwarded(mail) {
  return crlf(head("ana@example.com") + multipart("multipart/mixed", [typed("message/rfc822", mail)], "forward"));
}
