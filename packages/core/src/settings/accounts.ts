import { X509Certificate } from "node:crypto";
import { parseMailbox, parsePhoneNumber } from "../draft/index.ts";
import { parseDuration } from "../duration.ts";
import type { Mailbox } from "../message.ts";
import { Refusal, SetupError } from "../refusal.ts";
import { Secret } from "../secret.ts";
import { type Environment, isLoopback, requireHttps } from "./environment.ts";

export interface Rate {
  limit: number;
  windowMs: number;
}

interface CommonAccountSettings {
  name: string;
  /** Across all relays together. */
  connections: number;
  rate?: Rate;
}

export interface SmtpAccount extends CommonAccountSettings {
  channel: "email";
  host: string;
  port: number;
  tls: "implicit" | "starttls" | "if offered" | "off";
  /** A private certificate authority, in PEM. */
  ca?: string;
  login?: { user: string; password: Secret };
  from: Mailbox;
}

export interface TwilioAccount extends CommonAccountSettings {
  channel: "sms";
  origin: string;
  accountSid: string;
  authToken: Secret;
  /** A number, a short code, or a Messaging Service's SID. */
  from: string;
}

export type AccountSettings = SmtpAccount | TwilioAccount;

type Limits = Pick<CommonAccountSettings, "connections" | "rate">;

/** Microsoft 365 refuses what goes beyond these. */
const microsoft = {
  hosts: /^smtp(-legacy)?\.office365\.com\.?$/i,
  limits: { connections: 3, rate: { limit: 30, windowMs: 60_000 } },
};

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
  const twilio = accountSuffixes(env, "TWILIO_ACCOUNT_SID", ["TWILIO_FROM", "TWILIO_AUTH_TOKEN"]);
  const accounts = [
    ...smtp.map((suffix) => readSmtpAccount(env, suffix)),
    ...twilio.map((suffix) => readTwilioAccount(env, suffix)),
  ];
  if (accounts.length === 0) {
    throw new SetupError(
      "No account is set up to send from. For mail, set SMTP_URL, SMTP_USER, SMTP_PASSWORD and SMTP_FROM. " +
        "For texts, set TWILIO_ACCOUNT_SID, TWILIO_AUTH_TOKEN and TWILIO_FROM. " +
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
  const implicit = url.protocol === "smtps:" || url.port === "465";
  const ca = readAuthority(env, `SMTP_CA${suffix}`);
  const login = readSmtpLogin(env, suffix, url);
  // A local server often has a certificate that nobody trusts, and still takes a login only after STARTTLS.
  const usual = !isLoopback(url) || ca ? "required" : login ? "if offered" : "off";
  const tls = env.choice(`SMTP_TLS${suffix}`, ["required", "off"]) ?? usual;
  return {
    channel: "email",
    ...readCommon(env, "SMTP", suffix, microsoft.hosts.test(url.hostname) ? microsoft.limits : { connections: 5 }),
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (implicit ? 465 : 587)),
    tls: implicit ? "implicit" : tls === "required" ? "starttls" : tls,
    ca,
    login,
    from: readSender(env, `SMTP_FROM${suffix}`, "Support <support@example.com>", parseMailbox),
  };
}

/** Node ignores an authority that it cannot read, and the server would get the blame. */
function readAuthority(env: Environment, name: string): string | undefined {
  const pem = env.secret(name)?.reveal();
  try {
    if (pem) new X509Certificate(pem);
    return pem;
  } catch (cause) {
    throw new SetupError(`${name} must be a certificate in PEM form. Give a file's path as ${name}_FILE.`, { cause });
  }
}

function readSmtpLogin(env: Environment, suffix: string, url: URL): SmtpAccount["login"] {
  const fromUrl = (part: string): string | undefined => {
    try {
      return decodeURIComponent(part) || undefined;
    } catch {
      throw new SetupError(
        `The login in SMTP_URL${suffix} has a bare %. Write it as %25, or use SMTP_PASSWORD${suffix}.`,
      );
    }
  };
  const user = env.secret(`SMTP_USER${suffix}`)?.reveal() ?? fromUrl(url.username);
  const password = env.secret(`SMTP_PASSWORD${suffix}`)?.reveal() ?? fromUrl(url.password);
  if (user === undefined && password === undefined) return undefined;
  return {
    user: required(`SMTP_USER${suffix}`, user, "the name that the password belongs to"),
    password: new Secret(required(`SMTP_PASSWORD${suffix}`, password, "the password of the SMTP user")),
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
  return {
    channel: "sms",
    ...readCommon(env, "TWILIO", suffix, { connections: 10 }),
    origin: url.origin,
    accountSid,
    authToken: required(tokenName, env.secret(tokenName), "the auth token from Twilio's console"),
    from: readSender(env, `TWILIO_FROM${suffix}`, "+12025550100, or a Messaging Service's SID", (text) =>
      /^(MG[0-9a-fA-F]{32}|\d{5,6})$/.test(text) ? text : parsePhoneNumber(text),
    ),
  };
}

function readCommon(env: Environment, prefix: string, suffix: string, usual: Limits): CommonAccountSettings {
  if (suffix === "_DEFAULT")
    throw new SetupError(`The default account's ${prefix} variables take no suffix. Drop _DEFAULT.`);
  return {
    name: suffix.slice(1).toLowerCase() || "default",
    connections: env.integer(`${prefix}_CONNECTIONS${suffix}`, usual.connections, 1, 256),
    rate: readRate(env, `${prefix}_RATE${suffix}`) ?? usual.rate,
  };
}

function readRate(env: Environment, name: string): Rate | undefined {
  const text = env.text(name);
  if (text === undefined) return undefined;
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

function required<Value>(name: string, value: Value | undefined, example: string): Value {
  if (value === undefined) throw new SetupError(`${name} is not set. It should be: ${example}`);
  return value;
}
