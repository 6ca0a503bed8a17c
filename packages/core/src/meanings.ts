import type { State } from "./message.ts";

/** What each state means to whoever drafted the message, and above all whether to send it again. */
export const stateMeanings: Record<State, string> = {
  draft: "Stored, and waiting for a relay to admit it. Do not resend.",
  held: "Not sent: it waits for an operator's approval. Do not resend.",
  blocked: "Not sent: policy forbids it. Do not resend.",
  queued: "Queued, not yet sent; do not resend.",
  sending: "Being sent; do not resend.",
  retrying: "Not yet sent; the relay will try again. Do not resend.",
  sent: "The provider accepted it.",
  delivered: "The provider says it was delivered.",
  bounced: "It came back undelivered. Do not resend.",
  unconfirmed: "It may or may not have been sent. Do not resend.",
  dead: "Not sent. An operator can retry it.",
  cancelled: "Not sent, and it will not be.",
};
