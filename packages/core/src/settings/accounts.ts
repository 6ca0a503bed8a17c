import { parseMailbox, parsePhoneNumber } from "../draft/index.ts";
import { parseDuration } from "../duration.ts";
import type { Mailbox } from "../message.ts";
import { Refusal, SetupError } from "../refusal.ts";
import type { Secret } from "../secret.ts";
import { readPublicUrl } from "./common.ts";
import { type Environment, isLoopback, isOff, required, requireHttps } from "./environment.ts";
import { type Limits, type Rate, usualMailLimits } from "./known-providers.ts";
import { readSmtpLogin } from "./mail-login.ts";
import { type ImapSettings, type MailServer, readImap, readMailServer } from "./mail-server.ts";

export { mailProviderAt, type Rate } from "./known-providers.ts";
export type { MailLogin, OAuth } from "./mail-login.ts";
export type { ImapSettings } from "./mail-server.ts";

interface CommonAccountSettings extends Limits {
  name: string;
}

export interface SmtpAccount extends CommonAccountSettings, MailServer {
  channel: "email";
  from: Mailbox;
  /** The mailbox that its bounces come to. */
  imap?: ImapSettings;
}

export interface TwilioAccount extends CommonAccountSettings {
  channel: "sms";
  origin: string;
  accountSid: string;
  /** An API key and its secret, or the account's SID and auth token. */
  login: { user: string; password: Secret };
  /** Set if Twilio is asked to call back. It signs with the auth token, whatever the login. */
  callbacks?: { publicUrl: string; authToken: Secret };
  /** A number, a short code, or a Messaging Service's SID. */
  from: string;
}

export type AccountSettings = SmtpAccount | TwilioAccount;

const longestRateWindowMs = 31 * 86_400_000;

/** The suffixes of the accounts that are set up. A half-set default account counts, so that it is reported. */
function accountSuffixes(env: Environment, main: string, others: string[]): string[] {
  const names = env.names().map((name) => name.replace(/_FILE$/, ""));
  const suffixes = names.filter((name) => name.startsWith(`${main}_`)).map((name) => name.slice(main.length));
  const hasDefault = [main, ...others].some((name) => names.includes(name));
  // Names are folded to lower case, so two spellings would be two sets of credentials for one account.
  const misspelt = suffixes.find((suffix) => !/^_[A-Z0-9][A-Z0-9_]*$/.test(suffix));
  if (misspelt) {
    throw new SetupError(`${main}${misspelt} must end in an account's name in capitals, as in ${main}_BILLING.`);
  }
  return [...new Set(hasDefault ? ["", ...suffixes] : suffixes)];
}

export function readAccounts(env: Environment): AccountSettings[] {
  const smtp = accountSuffixes(env, "SMTP_URL", ["SMTP_FROM", "SMTP_PASSWORD"]);
  const twilio = accountSuffixes(env, "TWILIO_ACCOUNT_SID", ["TWILIO_FROM", "TWILIO_AUTH_TOKEN", "TWILIO_API_KEY"]);
  const stray = accountSuffixes(env, "IMAP_URL", []).find(
    (suffix) => !smtp.includes(suffix) && !isOff(env.text(`IMAP_URL${suffix}`)),
  );
  if (stray !== undefined) {
    throw new SetupError(`IMAP_URL${stray} is set, but not SMTP_URL${stray}, whose bounces it would read.`);
  }
  const accounts = [
    ...smtp.map((suffix) => readSmtpAccount(env, suffix)),
    ...twilio.map((suffix) => readTwilioAccount(env, suffix)),
  ];
  if (accounts.length === 0) {
    throw new SetupError(
      "No account is set up to send from. For mail, set SMTP_URL, SMTP_USER, SMTP_PASSWORD and SMTP_FROM. " +
        "For texts, set TWILIO_ACCOUNT_SID, TWILIO_AUTH_TOKEN and TWILIO_FROM. " +
        "To be asked for them, run: outbox init. " +
        "To try it without an account, run: outbox up --sandbox",
    );
  }
  return accounts;
}

function readSmtpAccount(env: Environment, suffix: string): SmtpAccount {
  const example = "smtp://mail.example.com:587";
  const urlName = `SMTP_URL${suffix}`;
  const url = new URL(required(urlName, env.secretUrl(urlName, ["smtp:", "smtps:"], example), example).reveal());
  // An unescaped # / or ? in a password ends the host early, and would turn the user name into one.
  if (!url.hostname || url.pathname.length > 1 || url.search || url.hash) {
    throw new SetupError(
      `${urlName} takes only a login, host and port, as in ${example}. Put a password that has # / or ? in SMTP_PASSWORD${suffix}.`,
    );
  }
  const server = readMailServer(env, "SMTP", suffix, url, readSmtpLogin(env, suffix, url));
  return {
    channel: "email",
    ...readCommon(env, "SMTP", suffix, usualMailLimits(server.host, server.login?.user)),
    ...server,
    from: readSender(env, `SMTP_FROM${suffix}`, "Support <support@example.com>", parseMailbox),
    imap: readImap(env, suffix, server),
  };
}

function readTwilioAccount(env: Environment, suffix: string): TwilioAccount {
  const sidName = `TWILIO_ACCOUNT_SID${suffix}`;
  const accountSid = env.secret(sidName)?.reveal() ?? "";
  if (!/^AC[0-9a-fA-F]{32}$/.test(accountSid)) throw new SetupError(`${sidName} must be AC followed by 32 hex digits.`);
  const twilio = "https://api.twilio.com";
  const urlName = `TWILIO_API_URL${suffix}`;
  const url = new URL(env.secretUrl(urlName, ["https:", "http:"], twilio)?.reveal() ?? twilio);
  requireHttps(urlName, url);
  if (!/^\/(2010-04-01\/?)?$/.test(url.pathname)) {
    throw new SetupError(`${urlName} takes only a host and port, as in ${twilio}.`);
  }
  const tokenName = `TWILIO_AUTH_TOKEN${suffix}`;
  const authToken = env.secret(tokenName);
  const publicUrl = readPublicUrl(env);
  return {
    channel: "sms",
    ...readCommon(env, "TWILIO", suffix, { connections: 10 }),
    origin: url.origin,
    accountSid,
    login: readApiKey(env, suffix) ?? {
      user: accountSid,
      password: required(tokenName, authToken, "the auth token from Twilio's console"),
    },
    callbacks: authToken && publicUrl && canCall(url, new URL(publicUrl)) ? { publicUrl, authToken } : undefined,
    from: readSender(env, `TWILIO_FROM${suffix}`, "+12025550100, or a Messaging Service's SID", (text) =>
      /^(MG[0-9a-fA-F]{32}|\d{5,6})$/.test(text) ? text : parsePhoneNumber(text),
    ),
  };
}

function readApiKey(env: Environment, suffix: string): TwilioAccount["login"] | undefined {
  const [keyName, secretName] = [`TWILIO_API_KEY${suffix}`, `TWILIO_API_SECRET${suffix}`];
  const [key, secret] = [env.secret(keyName)?.reveal(), env.secret(secretName)];
  if (!key && !secret) return undefined;
  if (!key || !/^SK[0-9a-fA-F]{32}$/.test(key))
    throw new SetupError(`${keyName} must be SK followed by 32 hex digits.`);
  return { user: key, password: required(secretName, secret, "the secret that Twilio showed with the key") };
}

/** The public URL may be meant only for links in alarms, and Twilio refuses a text whose callback it cannot use. */
function canCall(twilio: URL, outbox: URL): boolean {
  return isLoopback(twilio) || (!isLoopback(outbox) && /^[^_]+\.[^_]+$/.test(outbox.hostname));
}

function readCommon(env: Environment, prefix: string, suffix: string, usual: Limits): CommonAccountSettings {
  if (suffix === "_DEFAULT")
    throw new SetupError(`The default account's ${prefix} variables take no suffix. Drop _DEFAULT.`);
  return {
    name: suffix.slice(1).toLowerCase() || "default",
    connections: env.integer(`${prefix}_CONNECTIONS${suffix}`, usual.connections, 1, 256),
    rate: readRate(env, `${prefix}_RATE${suffix}`, usual.rate),
  };
}

function readRate(env: Environment, name: string, usual: Rate | undefined): Rate | undefined {
  const text = env.text(name);
  if (text === undefined) return usual;
  if (isOff(text)) return undefined;
  const [, limit, count, unit] = /^([1-9]\d{0,8}) ?\/ ?([\d.]*)(\w+)$/.exec(text) ?? [];
  const windowMs = parseDuration(`${count || 1}${unit}`);
  if (!windowMs || windowMs > longestRateWindowMs) {
    throw new SetupError(`${name} must be a count and a duration of at most 31d, such as 30/1m.`);
  }
  return { limit: Number(limit), windowMs };
}

function readSender<Sender>(env: Environment, name: string, example: string, parse: (text: string) => Sender): Sender {
  try {
    return parse(required(name, env.text(name), example));
  } catch (cause) {
    if (!(cause instanceof Refusal)) throw cause;
    throw new SetupError(`${name} must be a sender such as ${example}. ${cause.message}`, { cause });
  }
}
