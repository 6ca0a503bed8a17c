export const states = [
  "draft",
  "held",
  "blocked",
  "queued",
  "sending",
  "retrying",
  "sent",
  "delivered",
  "bounced",
  "unconfirmed",
  "dead",
  "cancelled",
] as const;
export type State = (typeof states)[number];

/** States that a message leaves without anyone's help. */
export const movingStates: readonly State[] = ["draft", "queued", "sending", "retrying"];

export const channels = ["email", "sms"] as const;
export type Channel = (typeof channels)[number];

export const priorities = ["high", "normal", "bulk"] as const;
export type Priority = (typeof priorities)[number];

export const reviewActions = ["retry", "approve", "confirm", "discard", "cancel"] as const;
export type ReviewAction = (typeof reviewActions)[number];

export interface Reason {
  code: string;
  message: string;
}

/** What a receipt can rest on besides the provider's answer to the send, and how a person would say it. */
export const evidenceMeanings = {
  callback: "a signed callback from Twilio",
  poll: "Twilio's answer when asked",
  list: "its only match in Twilio's list",
  sent_folder: "its copy in the Sent folder",
  report: "a delivery report",
} as const;
export type Evidence = keyof typeof evidenceMeanings;

export interface Receipt {
  /** `operator` means a person's word, given with `confirm`. */
  provider: "smtp" | "twilio" | "operator";
  id: string;
  response: string;
  at: string;
  /** What ended the doubt, if there was any. Otherwise, what brought a text's latest status. */
  evidence?: Evidence;
  /** Of a text, as Twilio counts and bills it. */
  segments?: number;
  price?: { amount: string; currency: string };
  errorCode?: number;
  sandbox?: true;
}

export interface Mailbox {
  address: string;
  name?: string;
}

/** What is small enough to list. A text has only `to`. */
export interface Envelope {
  to: Mailbox[];
  cc?: Mailbox[];
  bcc?: Mailbox[];
  replyTo?: Mailbox[];
  subject?: string;
  /** Message-IDs in angle brackets: the parent, and the whole thread oldest first. */
  inReplyTo?: string;
  references?: string[];
  attachments?: { filename: string; contentType: string; size: number }[];
  /** How many parts the carrier will bill for a text. */
  segments?: number;
}

export interface Body {
  text?: string;
  html?: string;
  /** Canonical base64, in the order of the envelope's attachments. */
  attachments?: string[];
}

/** A draft that has been validated and normalised. */
export interface Draft {
  channel: Channel;
  /** Each address of to, cc and bcc once, as the provider will be given it. */
  recipients: string[];
  envelope: Envelope;
  body: Body;
  kind: string;
  priority?: Priority;
  key?: string;
  account?: string;
  sendAt?: string;
  expiresAt?: string;
  hold: boolean;
  source: "system" | "external";
  run?: string;
  metadata?: unknown;
}

export interface Message extends Envelope {
  id: string;
  state: State;
  /** True in the answer to a draft that repeats an earlier one. */
  duplicate: boolean;
  /** Tries on which the provider gave a verdict or left doubt. */
  attempts: number;
  reason: Reason | null;
  receipt: Receipt | null;
  recipients: { address: string; state: State; reason?: Reason }[];
  needsReview: boolean;
  channel: Channel;
  account: string;
  agent: string;
  key: string | null;
  kind: string;
  priority: Priority;
  run: string | null;
  metadata: unknown;
  createdAt: string;
  /** When the next try is due, or the last one was. */
  dueAt: string;
  expiresAt: string;
  sandbox?: true;
}

export interface HistoryEntry {
  at: string;
  /** The state that the change left the message in. */
  state: State;
  /** `agent:NAME`, `operator:NAME` or `relay:NAME`. */
  actor: string;
  event: string;
  attempt: number;
  reason: Reason | null;
  receipt: Receipt | null;
}

export interface MessageDetail extends Message {
  text?: string;
  html?: string;
  /** When its subject, bodies and attachments were erased. */
  erasedAt?: string;
  /** The account's sender. A draft that has not been admitted has none. */
  from?: string;
  /** What an operator may do with it now. */
  actions: ReviewAction[];
  /** The message whose wrong recipient this one replaces. */
  corrects?: string;
  /** Recipients who were wrong, and the message that went out instead. */
  corrections?: { address: string; id: string }[];
  history: HistoryEntry[];
}

export interface MessageCriteria {
  state?: State;
  /** The reason's code. With it and `review`, `state` is that of the recipient whom the reason is about. */
  code?: string;
  agent?: string;
  account?: string;
  to?: string;
  key?: string;
  kind?: string;
  /** Only what waits for an operator: a recipient who is dead, bounced or unconfirmed. */
  review?: boolean;
}

export interface MessageFilter extends MessageCriteria {
  limit?: number;
  cursor?: string;
  /** Bounds the work of a search that no index serves. The page may then be short, or empty, and still have a cursor. */
  partial?: boolean;
}

export interface MessagePage {
  messages: Message[];
  cursor: string | null;
}

export interface ReviewOptions {
  /** Needed to retry an unconfirmed message. */
  acceptDuplicate?: boolean;
  /** Gives the message as it would be, and changes nothing. */
  dryRun?: boolean;
  note?: string;
}

/** With neither an account nor an agent, it means everything. */
export interface PauseScope {
  account?: string;
  agent?: string;
  note?: string;
}
