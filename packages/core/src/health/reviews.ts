import type { Check } from "../check.ts";
import { explain } from "../reasons.ts";
import { canBeReleased, suppressesRecipient } from "../review/index.ts";
import type { Facts, ReviewFacts } from "./facts.ts";
import { code, count, quote, some } from "./wording.ts";

const wording = {
  dead: { noun: "dead letter", expected: "Each message is sent.", found: "Not sent" },
  bounced: { noun: "bounced message", expected: "Each message arrives.", found: "Returned" },
  unconfirmed: {
    noun: "unconfirmed message",
    expected: "The provider answers each hand-off.",
    found: "May have been sent, and will not be resent without an operator",
  },
} as const;

/** Only those that will not be refused. */
function actionsFor(state: ReviewFacts["state"], cause: string): string[] {
  if (state === "unconfirmed") return ["confirm", "retry --accept-duplicate"];
  if (cause === "hard_bounce") return ["correct --to RECIPIENT", "discard"];
  return canBeReleased(cause) && !suppressesRecipient(cause) ? ["retry", "discard"] : ["discard"];
}

export function reviewChecks({ reviews }: Facts): Check[] {
  return reviews.length > 0
    ? reviews.map(causeCheck)
    : [{ id: "review", status: "ok", title: "Nothing is dead, bounced or unconfirmed" }];
}

function causeCheck({ state, code: cause, since, total, members, memberTimes, agents, latest }: ReviewFacts): Check {
  const { noun, expected, found } = wording[state];
  const { summary, fix } = explain(cause);
  const one = total === 1 ? latest[0]?.id : undefined;
  const commands = actionsFor(state, cause)
    .map((action) => code(`outbox ${action} ${one ?? "ID"}`))
    .join(" or ");
  return {
    id: `${state}:${cause}`,
    status: "failing",
    title: `${count(total, noun)}: ${summary}`,
    expected,
    found: `${found}. Drafted by ${some(agents)}.`,
    since,
    details: latest.map(
      ({ id, recipient, reason }) => `${code(id)} to ${quote(recipient ?? "nobody")}: ${quote(reason ?? cause)}`,
    ),
    next: one ? `${fix} Then: ${commands}` : `${fix} See all with ${code("outbox list --review")}, then: ${commands}`,
    page: one ? `/messages/${one}` : `/review/${encodeURIComponent(cause)}`,
    members,
    sample: { total, times: memberTimes },
  };
}
