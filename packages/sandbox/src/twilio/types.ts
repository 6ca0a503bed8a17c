import type { HttpFault } from "../http.ts";
import type { Script, Storing } from "../script.ts";
import type { SpecialAddressOptions } from "../special-addresses.ts";
import type { StandIn, StandInOptions } from "../stand-in.ts";

export interface ReceivedText {
  sid: string;
  to: string;
  from: string | undefined;
  messagingServiceSid: string | undefined;
  body: string;
  validityPeriod: number | undefined;
  /** Recorded, never called. */
  statusCallback: string | undefined;
  at: Date;
}

/** Only a request with the right credentials and valid fields reaches the script. */
export type TwilioStep =
  /** `create` comes before the text is stored; `stored` after that, and before the 201. */
  { step: "create" | "stored"; text: ReceivedText } | { step: "fetch"; sid: string };

export interface TwilioError {
  kind: "error";
  status: number;
  code: number;
  message: string;
}

export type TwilioFault = (TwilioError | { kind: "rate-limit" } | HttpFault) & Storing;

export type TwilioScript = Script<TwilioStep, TwilioFault>;

export interface TwilioOptions extends StandInOptions<ReceivedText, TwilioStep, TwilioFault>, SpecialAddressOptions {
  /** The default credentials are fixed, so they outlive a restart. */
  accountSid?: string;
  authToken?: string;
}

export interface TwilioStandIn extends StandIn<ReceivedText, TwilioStep, TwilioFault> {
  readonly accountSid: string;
  readonly authToken: string;
}
