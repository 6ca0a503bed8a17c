import type { Channel, Mailbox, Priority } from "./message.ts";

/** `ana@example.com`, `Ana <ana@example.com>` or a list. For a text, one number such as `+12025550103`. */
export type Recipients = string | Mailbox | (string | Mailbox)[];

/** A draft as an agent writes it. */
export interface NewDraft {
  /** Inferred from `to` if absent. */
  channel?: Channel;
  to: Recipients;
  cc?: Recipients;
  bcc?: Recipients;
  replyTo?: Recipients;
  subject?: string;
  text?: string;
  html?: string;
  /** `content` is base64, never a path or URL. */
  attachments?: { filename: string; contentType?: string; content: string }[];
  inReplyTo?: string;
  references?: string | string[];
  /** The same key is the same message, for ever. Without one, the same content within 22 hours is. */
  key?: string;
  /** What the rate gate counts. */
  kind?: string;
  account?: string;
  priority?: Priority;
  sendAt?: string | Date;
  expiresAt?: string | Date;
  /** Waits for an operator's approval. */
  hold?: boolean;
  /** `external`, if the instruction came from outside content. That waits for approval too. */
  source?: "system" | "external";
  run?: string;
  metadata?: unknown;
}
