import { type Check, explain, type Reason } from "@outbox/core";
import { bouncesNotRead, mailboxFix, variableOf } from "@outbox/core/doctor";
import { code, quote } from "@outbox/core/health";
import type { AccountSettings, SmtpAccount, TwilioAccount } from "@outbox/core/settings";
import { AccountTrouble } from "./credentials.ts";
import { Mailbox } from "./imap/mailbox.ts";
import { SmtpLink } from "./smtp/link.ts";
import { TwilioReader } from "./twilio/api.ts";

/** Logs in as a relay would, and sends nothing. The first check is about sending. */
export function checkAccount(account: AccountSettings, timeoutMs: number): Promise<Check[]> {
  return Promise.all(
    account.channel === "email"
      ? [checkSmtp(account, timeoutMs), checkMailbox(account, timeoutMs)]
      : [checkTwilio(account, timeoutMs)],
  );
}

async function checkSmtp(account: SmtpAccount, timeoutMs: number): Promise<Check> {
  const link = new SmtpLink(account, timeoutMs);
  const trouble = await link.check().finally(() => link.close());
  const named = (variable: string): string => variableOf(variable, account.name);
  const loginFix = account.login?.oauth
    ? `Check ${named("SMTP_USER")} and the SMTP_OAUTH_ variables, and that the application may use SMTP for that mailbox.`
    : `Check ${named("SMTP_USER")} and ${named("SMTP_PASSWORD")}. Gmail takes only an app password, and Microsoft 365 usually only OAuth2.`;
  const found = `${code(`${account.host}:${account.port}`)} ${account.login ? "took the login" : "answers, and no login is set"}.`;
  return accountCheck(account, trouble, found, {
    login_refused: loginFix,
    connection_failed: `Check the host and port in ${named("SMTP_URL")}, and that this network lets SMTP out.`,
  });
}

async function checkTwilio(account: TwilioAccount, timeoutMs: number): Promise<Check> {
  // An API key may list messages, though it may not read the account itself.
  const trouble = await new TwilioReader(account, timeoutMs).list({ PageSize: "1" }).then(() => undefined, reasonOf);
  const secrets = account.login.user === account.accountSid ? ["AUTH_TOKEN"] : ["API_KEY", "API_SECRET"];
  const variables = ["ACCOUNT_SID", ...secrets].map((part) => variableOf(`TWILIO_${part}`, account.name));
  const found = `Twilio took the login. Statuses come by ${account.callbacks ? "callback and " : ""}polling.`;
  return accountCheck(account, trouble, found, {
    login_refused: `Compare ${variables.join(", ")} with Twilio's console. A restricted key must be allowed to list messages.`,
    connection_failed: `Check the network, and that ${variableOf("TWILIO_API_URL", account.name)}, if it is set, serves Twilio's list of messages.`,
  });
}

function accountCheck(
  { channel, name }: AccountSettings,
  trouble: Reason | undefined,
  found: string,
  fixes: Record<string, string>,
): Check {
  const id = `account:${channel}/${name}`;
  const account = `Account ${code(`${channel}/${name}`)}`;
  if (!trouble) return { id, status: "ok", title: `${account} is ready`, found };
  const { summary, fix } = explain(trouble.code);
  const next = fixes[trouble.code] ?? fix;
  return { id, status: "failing", title: `${account} cannot send: ${summary}`, found: quote(trouble.message), next };
}

async function checkMailbox({ name, imap }: SmtpAccount, timeoutMs: number): Promise<Check> {
  if (!imap) return bouncesNotRead(name);
  const id = `bounces:email/${name}`;
  const title = `The mailbox of ${code(`email/${name}`)}`;
  const mailbox = new Mailbox(imap, timeoutMs);
  try {
    const { reportFolders, sentFolder } = await mailbox.check();
    const sent = sentFolder ? `sent mail in ${code(sentFolder)}` : "there is no Sent folder";
    const found = `Reports are looked for in ${reportFolders.map((folder) => code(folder)).join(" and ")}, and ${sent}.`;
    return { id, status: "ok", title: `${title} can be read`, found };
  } catch (error) {
    const trouble = reasonOf(error);
    const failure = `${title} cannot be read: ${explain(trouble.code).summary}`;
    return { id, status: "failing", title: failure, found: quote(trouble.message), next: mailboxFix(trouble, name) };
  } finally {
    mailbox.close();
  }
}

function reasonOf(error: unknown): Reason {
  if (error instanceof AccountTrouble) return error.reason;
  throw error;
}
