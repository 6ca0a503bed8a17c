import type { Check } from "../check.ts";
import type { Reason } from "../message.ts";
import { explain } from "../reasons.ts";
import { type AccountFacts, ageMs, type Facts, isFresh, type ReceiptFacts } from "./facts.ts";
import { ago, code, count, quote, utc } from "./wording.ts";

/** Reports keep, so a mailbox that is away for a few minutes loses nothing. */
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
export function receiptChecks(facts: Facts, { id, channel, name }: AccountFacts): Check[] {
  const own = facts.receipts?.find(({ accountId }) => accountId === id);
  if (!own) return [];
  if (channel === "email") return [own.mailbox ? mailboxCheck(facts, name, own.mailbox) : bouncesNotRead(name)];
  if (!own.rejectedCallbacks) return [];
  const { total, since, latestAt } = own.rejectedCallbacks;
  return [
    {
      id: `callbacks:sms/${name}`,
      status: "ok",
      advice: true,
      title: `${count(total, "callback")} for ${code(`sms/${name}`)} rejected: the signature is wrong`,
      found: `The latest came at ${utc(latestAt)}. Statuses still come by polling.`,
      since,
      next: `Check that ${variableOf("TWILIO_AUTH_TOKEN", name)} is the primary token, and that OUTBOX_PUBLIC_URL is the same for every relay.`,
    },
  ];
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
      quiet: trouble.code !== "login_refused" && ageMs(facts, troubleSince) < patienceMs,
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
