import { X509Certificate } from "node:crypto";
import { unescape as percentDecode } from "node:querystring";
import { SetupError } from "../refusal.ts";
import { type Environment, isLoopback, isOff, required } from "./environment.ts";
import { mailProviderAt } from "./known-providers.ts";
import { type MailLogin, readCredentials } from "./mail-login.ts";

export interface MailServer {
  host: string;
  port: number;
  tls: "implicit" | "starttls" | "if offered" | "off";
  /** A private certificate authority, in PEM. */
  ca?: string;
  login?: MailLogin;
}

export interface ImapSettings extends MailServer {
  login: MailLogin;
  /** Where reports arrive. By default the inbox and the junk folder. */
  folder?: string;
  /** By default the one that the server marks as such. */
  sentFolder?: string;
  intervalMs: number;
}

const ports = { SMTP: { implicit: 465, starttls: 587 }, IMAP: { implicit: 993, starttls: 143 } };

export function readMailServer(
  env: Environment,
  prefix: keyof typeof ports,
  suffix: string,
  url: URL,
  login: MailLogin | undefined,
): MailServer {
  const implicit = url.protocol.endsWith("s:") || Number(url.port) === ports[prefix].implicit;
  const ca = readAuthority(env, `${prefix}_CA${suffix}`);
  // A local server often has a certificate that nobody trusts, and still takes a login only after STARTTLS.
  const usual = !isLoopback(url) || ca ? "required" : login ? "if offered" : "off";
  const tls = env.choice(`${prefix}_TLS${suffix}`, ["required", "off"]) ?? usual;
  return {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || ports[prefix][implicit ? "implicit" : "starttls"]),
    tls: implicit ? "implicit" : tls === "required" ? "starttls" : tls,
    ca,
    login,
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

export function readImap(env: Environment, suffix: string, smtp: MailServer): ImapSettings | undefined {
  const name = `IMAP_URL${suffix}`;
  const example = "imaps://imap.example.com";
  if (isOff(env.text(name))) return undefined;
  const derived = smtp.login && mailProviderAt(smtp.host) === "gmail" ? "imaps://imap.gmail.com" : undefined;
  const text = env.secretUrl(name, ["imap:", "imaps:"], example)?.reveal() ?? derived;
  if (text === undefined) return undefined;
  const url = new URL(text);
  if (!url.hostname || url.search || url.hash || url.pathname.includes("@")) {
    throw new SetupError(
      `${name} takes only a login, host, port and folder, as in ${example}/Bounces. Put a password that has # / or ? in IMAP_PASSWORD${suffix}.`,
    );
  }
  const login = readImapLogin(env, suffix, url, smtp.login);
  return {
    ...readMailServer(env, "IMAP", suffix, url, login),
    login,
    folder: percentDecode(url.pathname.replace(/^\/|\/$/g, "")) || undefined,
    sentFolder: env.text(`IMAP_SENT${suffix}`),
    intervalMs: env.duration(`IMAP_INTERVAL${suffix}`, 15_000, 50, 3_600_000),
  };
}

/** What is not given is the SMTP login's, except that one user's password is never tried for another. */
function readImapLogin(env: Environment, suffix: string, url: URL, smtp: MailLogin | undefined): MailLogin {
  const { user: given, password } = readCredentials(env, "IMAP", suffix, url);
  const user = required(`IMAP_USER${suffix}`, given ?? smtp?.user, "the name to log in to the mailbox with");
  if (!password && smtp && (smtp.oauth || smtp.user === user)) return { ...smtp, user };
  return { user, password: required(`IMAP_PASSWORD${suffix}`, password, "the password of the IMAP user") };
}
