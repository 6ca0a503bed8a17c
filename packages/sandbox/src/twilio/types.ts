import type { HttpFault } from "../http.ts";
import type { Storing } from "../script.ts";
import type { SpecialAddressOptions } from "../special-addresses.ts";
import type { StandIn, StandInOptions } from "../stand-in.ts";

export interface ReceivedText {
  sid: string;
  to: string;
  from: string | undefined;
  messagingServiceSid: string | undefined;
  body: string;
  validityPeriod: number | undefined;
  /** Called only if it is on loopback. */
  statusCallback: string | undefined;
  at: Date;
}

/** Only a request with the right credentials and valid fields reaches the script. */
export type TwilioStep =
  /** `create` comes before the text is stored; `stored` after that, and before the 201. */
  { step: "create" | "stored"; text: ReceivedText } | { step: "fetch"; sid: string } | { step: "list" };

export interface TwilioError {
  kind: "error";
  status: number;
  code: number;
  message: string;
}

export type TwilioFault = (TwilioError | { kind: "rate-limit" } | HttpFault) & Storing;

export interface Progress {
  status: "accepted" | "queued" | "sending" | "sent" | "delivered" | "undelivered" | "failed" | "canceled";
  errorCode?: number;
}

export interface CallbackOptions {
  /** Posts to this origin, as a proxy would. The signature stays that of the URL that the text came with. */
  via?: string;
  /** Signs with this in place of the account's. */
  authToken?: string;
}

export interface TwilioOptions extends StandInOptions<ReceivedText, TwilioStep, TwilioFault>, SpecialAddressOptions {
  /** The default credentials are fixed, so they outlive a restart. */
  accountSid?: string;
  authToken?: string;
  /** Logs in as well as the account does. */
  apiKey?: { sid: string; secret: string };
  /** Delivers each text as soon as it is stored, and calls back. Otherwise it stays queued until `advance`. */
  delivers?: boolean;
}

export interface TwilioStandIn extends StandIn<ReceivedText, TwilioStep, TwilioFault> {
  readonly accountSid: string;
  readonly authToken: string;
  /** Changes what a fetch or the list says about a text. */
  advance(text: ReceivedText, progress: Progress): void;
  /** Posts a signed callback, and gives the HTTP status of its answer. What a fetch says stays as it is. */
  callBack(text: ReceivedText, progress: Progress, options?: CallbackOptions): Promise<number | undefined>;
}
