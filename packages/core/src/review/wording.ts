import type { ReviewAction, State } from "../message.ts";

/** What each state means to an operator. */
export const stateMeanings: Record<State, string> = {
  draft: "Stored, and waiting for a relay to admit it.",
  held: "Not sent: it waits for an operator's approval.",
  blocked: "Not sent: policy forbids it.",
  queued: "Queued, not yet sent.",
  sending: "Being sent.",
  retrying: "Not yet sent; the relay will try again.",
  sent: "The provider accepted it.",
  delivered: "The provider says it was delivered.",
  bounced: "It came back undelivered.",
  unconfirmed: "It may or may not have been sent.",
  dead: "Not sent. An operator can retry it.",
  cancelled: "Not sent, and it will not be.",
};

export const actionWords: Record<ReviewAction, { verb: string; done: string }> = {
  retry: { verb: "Retry", done: "Retried" },
  approve: { verb: "Approve", done: "Approved" },
  confirm: { verb: "Confirm", done: "Confirmed" },
  discard: { verb: "Discard", done: "Discarded" },
  cancel: { verb: "Cancel", done: "Cancelled" },
};
