import { type Body, type Envelope, oneLine, type Reason, type Receipt, type Secret } from "@outbox/core";

export interface Outgoing {
  id: string;
  /** Those who have no copy yet. The envelope still names everyone. */
  recipients: string[];
  envelope: Envelope;
  body: Body;
  lifetimeMs: number;
  /** Where the provider is to report on this attempt. */
  callbackUrl?: string;
}

/** Commits the hand-off mark. Unless it gives true, the last byte that would make the provider act stays unsent. */
export type HandOff = () => Promise<boolean>;

/** The provider certainly does not have the message. */
export interface Failure {
  kind: "later" | "refused" | "account";
  reason: Reason;
}

export type Verdict =
  | { kind: "accepted"; receipt: Omit<Receipt, "at"> }
  | Failure
  /** `answer` is there while the link still listens, and gives the outcome if one comes after all. */
  | { kind: "unknown"; reason: Reason; answer?: Promise<Outcome> }
  /** We held it back ourselves. */
  | { kind: "withheld" };

/** The verdict covers every recipient but those who were `rejected` one by one. */
export type Outcome = Verdict & { rejected?: Map<string, Failure> };

/** At most one socket to a provider, opened when first needed and kept for the next message. */
export interface Link {
  /** The public URL, if this provider is to call back. */
  readonly callbackBase?: string;
  /** One at a time. Never rejects, and never repeats a request by itself. */
  send(outgoing: Outgoing, handOff: HandOff): Promise<Outcome>;
  /** Ends a send that has not been handed off, and any later one, as `withheld`. */
  withdraw(): void;
  /** Resolves once the socket is gone, so that its successor does not exceed the provider's cap. */
  close(): Promise<void>;
}

export type OpenLink = () => Link;

/** Providers' words go into rows, logs and alarms, and some echo what they were sent. */
export function sanitiser(secrets: Secret[]): (text: string) => string {
  return (text) => oneLine(secrets.reduce((scrubbed, secret) => secret.scrub(scrubbed), text));
}
