import type { Check } from "../check.ts";
import type { Reason } from "../message.ts";
import { explain } from "../reasons.ts";
import { type AccountFacts, ageMs, type Facts, isFresh, type ReceiptFacts } from "./facts.ts";
import { ago, code, count, quote, utc } from "./wording.ts";

/** Reports and statuses keep, so an outage of a few minutes loses nothing. */
const patienceMs = 600_000;

/** The variable of a named account, as in IMAP_URL_BILLING. */
export function variableOf(variable: string, account: string): string {
  return account === "default" ? variable : `${variable}_${account.toUpperCase()}`;
}

export function bouncesNotRead(account: string): Check {
  return {
    id: `bounces:email/${account}`,
    status: "ok",
    advice: true,
    title: `Bounces are not read for ${code(`email/${account}`)}: a mail that comes back stays sent`,
    next: `Set ${variableOf("IMAP_URL", account)}, or hand each one in: ${code("outbox bounce FILE")}`,
  };
}

export function mailboxFix({ code: cause }: Reason, account: string): string {
  const [url, tls, ca] = ["IMAP_URL", "IMAP_TLS", "IMAP_CA"].map((name) => variableOf(name, account));
  const fixes: Record<string, string> = {
    login_refused: "Correct the login, and check that the provider allows it IMAP.",
    tls_failed: `Check the port, ${tls} and the certificate. For a private authority, set ${ca}_FILE.`,
  };
  return `${fixes[cause] ?? explain(cause).fix} To do without, set ${url}=none.`;
}

/** For an account that a live relay serves. */
export function receiptChecks(facts: Facts, { id, channel, name, trouble }: AccountFacts): Check[] {
  const own = facts.receipts?.find(({ accountId }) => accountId === id);
  if (!own) return [];
  if (channel === "email") return [own.mailbox ? mailboxCheck(facts, name, own.mailbox) : bouncesNotRead(name)];
  return [
    ...(own.failedPolls ? pollingChecks(name, own.failedPolls, trouble) : []),
    ...(own.rejectedCallbacks ? [callbacksCheck(name, own.rejectedCallbacks)] : []),
  ];
}

function pollingChecks(
  account: string,
  { trouble, since, latestAt }: NonNullable<ReceiptFacts["failedPolls"]>,
  restingFor: Reason | null,
): Check[] {
  // Not the time until now: after one lost answer, the next question may be an hour away.
  if (isBrief(trouble, Date.parse(latestAt) - Date.parse(since))) return [];
  const fix =
    trouble.code === "login_refused"
      ? "Correct the login. A restricted key must be allowed to read and list messages."
      : explain(trouble.code).fix;
  return [
    {
      id: `statuses:sms/${account}`,
      status: "failing",
      title: `Twilio gives no statuses for ${code(`sms/${account}`)}: ${explain(trouble.code).summary}`,
      expected: "Twilio says what became of each text.",
      found: `${quote(trouble.message)} A text that fails to arrive may stay sent.`,
      since,
      next: `${fix} To try it: ${code("outbox doctor")}`,
      // The account's own alarm covers a cause that stops the sending too.
      quiet: restingFor?.code === trouble.code,
    },
  ];
}

function callbacksCheck(
  account: string,
  { total, since, latestAt }: NonNullable<ReceiptFacts["rejectedCallbacks"]>,
): Check {
  return {
    id: `callbacks:sms/${account}`,
    status: "ok",
    advice: true,
    title: `${count(total, "callback")} for ${code(`sms/${account}`)} rejected: the signature is wrong`,
    found: `The latest came at ${utc(latestAt)}. Statuses still come by polling.`,
    since,
    next: `Check that ${variableOf("TWILIO_AUTH_TOKEN", account)} is the primary token, and that OUTBOX_PUBLIC_URL is the same for every relay.`,
  };
}

/** A refused login will not mend itself. */
function isBrief(trouble: Reason, lastedMs: number): boolean {
  return trouble.code !== "login_refused" && lastedMs < patienceMs;
}

function mailboxCheck(facts: Facts, account: string, mailbox: NonNullable<ReceiptFacts["mailbox"]>): Check {
  const { periodMs, readAt, trouble, troubleSince } = mailbox;
  const id = `bounces:email/${account}`;
  const label = code(`email/${account}`);
  const expected = "A relay reads its mailbox.";
  if (trouble && troubleSince) {
    return {
      id,
      status: "failing",
      title: `The mailbox of ${label} cannot be read: ${explain(trouble.code).summary}`,
      expected,
      found: `${quote(trouble.message)} Mail still goes out, and bounces wait.`,
      since: troubleSince,
      next: `${mailboxFix(trouble, account)} To try it: ${code("outbox doctor")}`,
      quiet: isBrief(trouble, ageMs(facts, troubleSince)),
    };
  }
  if (isFresh(facts, readAt, Math.max(periodMs, patienceMs / 2))) {
    return { id, status: "ok", title: `Bounces are read for ${label}` };
  }
  return {
    id,
    status: "unknown",
    title: `The mailbox of ${label} is no longer being read`,
    expected,
    found: `The last turn ended ${ago(facts, readAt)}.`,
    since: readAt,
    next: `Read the relay's log, then: ${code("outbox doctor")}`,
  };
}
