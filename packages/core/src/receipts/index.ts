import type { Reason, Receipt, State } from "../message.ts";

/** What Twilio says about one text. */
export interface TextStatus extends Pick<Receipt, "segments" | "price" | "errorCode"> {
  sid: string;
  /** In Twilio's word. */
  status: string;
  /** Orders the statuses: accepted, on its way to a carrier, with the carrier, final. */
  stage: 0 | 1 | 2 | 3;
  fate: "sent" | "delivered" | "bounced";
  reason?: Reason;
  /** The next text would fail in the same way. */
  accountFault?: boolean;
}

export const reportEvents = ["failed", "delivered", "underway", "complaint"] as const;

/** What a delivery report or complaint says about one recipient. */
export interface ReportEntry {
  /** In lower case: as it was addressed, then as it was rewritten on the way. */
  addresses: string[];
  /** `underway` is a delay notice, or word that the mail was passed on. */
  event: (typeof reportEvents)[number];
  reason?: Reason;
  suppresses: boolean;
}

export interface MailReport {
  /** The same for each copy of the report. */
  fingerprint: string;
  /** What the mail that it is about was called. */
  messageIds: string[];
  entries: ReportEntry[];
}

export const findingResults = ["applied", "repeat", "no_recipient", "unmatched", "not_a_report"] as const;

/** What a relay made of a report. */
export interface Findings {
  result: (typeof findingResults)[number];
  messageId?: string;
  recipients: { address: string; event: ReportEntry["event"]; state: State; suppressed: boolean; reason?: Reason }[];
}

/** A report that was handed in. It has no findings until a relay has judged it. */
export interface HandedInReport {
  id: string;
  findings: Findings | null;
}

/** What a report says stands at its start. The rest is the returned mail's body. */
export const reportBytesRead = 1_000_000;

/** Where Twilio calls back about one attempt, below OUTBOX_PUBLIC_URL. */
export function callbackPath({ id, attempt, token }: { id: string; attempt: number | string; token: string }): string {
  return `/v1/callbacks/twilio/${id}/${attempt}/${token}`;
}
