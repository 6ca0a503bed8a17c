import type { Interruption, Storing } from "../script.ts";
import type { SpecialAddressOptions } from "../special-addresses.ts";
import type { StandIn, StandInOptions } from "../stand-in.ts";

export interface ReceivedMail {
  from: string;
  /** The envelope recipients that were accepted. */
  to: string[];
  /** The mail as its sender wrote it, with dot-stuffing undone. */
  raw: Buffer;
  /** The Message-ID header, with its angle brackets. */
  messageId: string | undefined;
  secure: boolean;
  /** Connections are numbered from 1. */
  connection: number;
  at: Date;
}

export type SmtpStep = { connection: number } & (
  | { step: "connect" }
  | { step: "auth"; user: string }
  | { step: "mail"; address: string }
  | { step: "rcpt"; address: string }
  /** `data` comes before the 354; `body` when the first bytes after it have arrived. */
  | { step: "data" | "body"; recipients: string[] }
  /** `dot` comes before the mail is stored; `stored` after that, and before the 250. */
  | { step: "dot" | "stored"; recipients: string[]; messageId: string | undefined }
);

/** A code below 400 lets the step succeed; 421 also closes the connection. Line breaks make a multiline reply. */
export interface SmtpReply {
  kind: "reply";
  code: number;
  text: string;
}

/** A line that is no SMTP reply. The step fails and the connection stays open. */
export interface SmtpGarbage {
  kind: "garbage";
  text?: string;
}

/**
 * At `dot` a fault stores nothing unless it says `store` or is a reply below 400.
 * At `body` a reply or garbage is the mail's only answer, and `store` keeps the mail if its dot still arrives.
 */
export type SmtpFault = (SmtpReply | SmtpGarbage | Interruption) & Storing;

export interface SmtpLogin {
  user: string;
  password: string;
  /** The password is an access token, which only XOAUTH2 may carry. */
  oauth?: boolean;
}

export interface SmtpOptions extends StandInOptions<ReceivedMail, SmtpStep, SmtpFault>, SpecialAddressOptions {
  /** Requires AUTH, which with `starttls` is offered only after the upgrade. */
  login?: SmtpLogin;
  tls?: { mode: "starttls" | "implicit"; key: string | Buffer; cert: string | Buffer };
  /** Offered by default. A non-ASCII address is refused unless MAIL declared it. */
  smtpUtf8?: boolean;
  /** Offered by default. */
  pipelining?: boolean;
}

export interface SmtpStandIn extends StandIn<ReceivedMail, SmtpStep, SmtpFault> {
  readonly openConnections: number;
  readonly peakConnections: number;
}
