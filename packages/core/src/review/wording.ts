import type { ReviewAction } from "../message.ts";
import { type Explanation, explain } from "../reasons.ts";

export const actionWords: Record<ReviewAction, { verb: string; done: string }> = {
  retry: { verb: "Retry", done: "Retried" },
  approve: { verb: "Approve", done: "Approved" },
  confirm: { verb: "Confirm", done: "Confirmed" },
  discard: { verb: "Discard", done: "Discarded" },
  cancel: { verb: "Cancel", done: "Cancelled" },
};

const readIt = "Read it, and approve it only if it should go out as it is.";

const holds = new Map<string, Explanation>([
  ["hold_requested", { summary: "the agent asked for approval", fix: readIt }],
  ["approval_required", { summary: "all of the agent's drafts need approval", fix: readIt }],
  ["new_recipient", { summary: "the recipient is new", fix: "Check that the agent should be writing to them." }],
  [
    "content_check",
    { summary: "it failed a content check", fix: "Look for template markers or model tokens that were left in." },
  ],
  [
    "external_source",
    {
      summary: "the instruction came from outside",
      fix: "Read it with suspicion: a stranger may have chosen its words, links and recipients.",
    },
  ],
]);

/** Why a message waits for a person, whether it failed or is only held. */
export function explainCause(code: string): Explanation {
  return holds.get(code) ?? explain(code);
}
