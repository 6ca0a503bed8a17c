import { withDeadline } from "@outbox/core";
import type { SmtpAccount } from "@outbox/core/settings";
import SMTPConnection, { type SMTPError } from "nodemailer/lib/smtp-connection";
import XOAuth2 from "nodemailer/lib/xoauth2";
import type { Proof } from "../credentials.ts";
import type { Failure } from "../provider.ts";
import { classifyReply, isFailureReply } from "./replies.ts";

/** RFC 5321 asks for ten minutes after the final dot, which is this many default timeouts. */
const patienceAfterDot = 20;
const goodbyeMs = 500;

/** One connection, from its greeting and login to its end. */
export class Session {
  readonly connection: SMTPConnection;
  /** Gives the error that prevented a login, or nothing. */
  readonly opened: Promise<SMTPError | undefined>;
  supportsUtf8 = false;
  /** Replaced by whoever is waiting for the server. `close()` calls no callback, so this is their only sure news. */
  onEnd: (error: SMTPError) => void = () => {};

  constructor(account: SmtpAccount, proof: Proof | undefined, timeoutMs: number) {
    const connection = new SMTPConnection({
      host: account.host,
      port: account.port,
      secure: account.tls === "implicit",
      // Without this, a server that does not offer STARTTLS is given the password in clear.
      requireTLS: account.tls === "starttls",
      ignoreTLS: account.tls === "off",
      opportunisticTLS: account.tls === "if offered",
      // Where plain text would do, so does any certificate.
      tls: { ca: account.ca, rejectUnauthorized: account.tls !== "if offered" },
      allowInternalNetworkInterfaces: true,
      connectionTimeout: timeoutMs,
      greetingTimeout: timeoutMs,
      socketTimeout: timeoutMs * patienceAfterDot,
      // Bytes still queued for a server that has stopped reading must not outlive our verdict.
      socketCloseTimeout: 0,
    });
    this.connection = connection;
    let lastError: SMTPError | undefined;
    connection.on("error", (error: SMTPError) => {
      lastError = error;
    });
    // nodemailer emits `end` before it calls back with the better error, so that call goes first.
    connection.once("end", () =>
      queueMicrotask(() => this.onEnd(lastError ?? new Error("The connection was closed."))),
    );

    this.opened = new Promise((resolve) => {
      this.onEnd = resolve;
      connection.connect((error) => {
        if (error) return resolve(error);
        this.supportsUtf8 = /^250[ -]SMTPUTF8\b/im.test(connection.lastServerResponse || "");
        if (!proof) return resolve(undefined);
        const login = "pass" in proof ? { ...proof } : { user: proof.user, oauth2: new XOAuth2({ ...proof }) };
        connection.login(login, (error) => resolve(error ?? undefined));
      });
    });
  }

  get alive(): boolean {
    return !this.connection.destroyed;
  }

  async quit(): Promise<void> {
    if (!this.alive) return;
    const ended = new Promise((resolve) => {
      this.onEnd = resolve;
    });
    this.connection.quit();
    await withDeadline(ended, goodbyeMs, "The server").catch(() => {});
  }
}

/** Nothing about a message has been said yet, so any failure is the account's. */
export function classifyOpeningError(error: SMTPError, sanitise: (text: string) => string): Failure {
  return { kind: "account", reason: { code: openingCode(error), message: sanitise(error.message) } };
}

function openingCode({ code, response, message }: SMTPError): string {
  if (code === "ETLS") return "tls_failed";
  if (!isFailureReply(response)) return /certificate|SSL|TLS/.test(message) ? "tls_failed" : "connection_failed";
  const { kind, reason } = classifyReply(response, "opening");
  if (kind === "account") return reason.code;
  return code === "EAUTH" && response.startsWith("5") ? "login_refused" : "connection_failed";
}
