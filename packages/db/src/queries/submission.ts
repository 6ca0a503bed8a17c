import { createHash } from "node:crypto";
import { type Draft, isGeneratedKey, type Reason } from "@outbox/core";
import { checkContent, regionOf } from "@outbox/core/draft";

/** A draft in the form that the `admit` routine reads. */
export interface Submission {
  draft: Draft;
  json: string;
  /** What makes it depend on another draft of its batch. */
  claims: string[];
}

/** `stored` is the message that SQL's door has already made for this draft. */
export function toSubmission(agentId: number, draft: Draft, stored?: string): Submission {
  const [envelope, body] = [JSON.stringify(draft.envelope), JSON.stringify(draft.body)];
  const people = draft.recipients.map((address) => address.toLowerCase());
  // What makes it the same message: who gets what, from which account and when. Labels and expiry may differ on a retry.
  const fingerprint = createHash("sha256")
    .update(`${draft.channel}\n${draft.account ?? "default"}\n${draft.sendAt ?? ""}\n`)
    .update(envelope.replace(/"address":"(?:[^"\\]|\\.)*"/g, (address) => address.toLowerCase()))
    .update(body)
    .digest("hex");
  const faults = checkContent(draft);
  const fields = JSON.stringify({
    stored,
    agent_id: agentId,
    key: draft.key,
    key_is_generated: isGeneratedKey(draft.key) || undefined,
    fingerprint: `\\x${fingerprint}`,
    channel: draft.channel,
    account: draft.account,
    kind: draft.kind,
    priority: draft.priority,
    recipients: draft.recipients,
    people,
    region: draft.channel === "sms" ? regionOf(people[0] as string) : undefined,
    send_at: draft.sendAt,
    expires_at: draft.expiresAt,
    hold: requestedHold(draft),
    faults: faults.length > 0 ? faults : undefined,
    run: draft.run,
    metadata: draft.metadata,
  });
  return {
    draft,
    // Spliced, so that a 10 MB body is serialised once.
    json: `${fields.slice(0, -1)},"envelope":${envelope},"body":${body}}`,
    claims: draft.key === undefined ? people : [...people, `${agentId} ${draft.key}`],
  };
}

function requestedHold({ source, hold }: Draft): Reason | undefined {
  if (source === "external") {
    return {
      code: "external_source",
      message: "The instruction came from external content, so an operator must approve it.",
    };
  }
  return hold ? { code: "hold_requested", message: "The agent asked for an operator's approval." } : undefined;
}

/** The batch as one JSON list. A new round starts wherever a draft must see what an earlier one did. */
export function inRounds(submissions: Submission[]): string {
  const claimed = new Set<string>();
  let round = 0;
  let roundHour: string | undefined;
  const items = submissions.map(({ draft, json, claims }) => {
    // The daily limit is read once a round, for one hour.
    const hour = draft.sendAt?.slice(0, 13);
    if (hour !== roundHour || claims.some((claim) => claimed.has(claim))) {
      round += 1;
      roundHour = hour;
      claimed.clear();
    }
    for (const claim of claims) claimed.add(claim);
    return `{"round":${round},${json.slice(1)}`;
  });
  return `[${items.join(",")}]`;
}
