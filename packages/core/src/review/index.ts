import type { Message, MessageCriteria, ReviewAction, State } from "../message.ts";

export { actionWords, explainCause } from "./wording.ts";

/** The messages that wait for a person for one cause. */
export interface ReviewGroup {
  state: Extract<State, "unconfirmed" | "dead" | "bounced" | "held" | "blocked">;
  code: string;
  count: number;
  since: string;
  agents: string[];
  /** The words of the newest one's reason. */
  reply: string | null;
}

export function awaitsApproval(state: State): boolean {
  return state === "held" || state === "blocked";
}

/** No operator can send a message that has one of these causes. */
export function canBeReleased(code: string | undefined): boolean {
  return code !== "suppressed" && code !== "invalid_draft";
}

/** These causes suppress the recipient, so a retry is refused until an operator has lifted that. */
export function suppressesRecipient(code: string | undefined): boolean {
  return code === "hard_bounce" || code === "complaint" || code === "opted_out";
}

/** What can be done to many of a group at once. The first is the usual one. */
export function groupActions({ state, code }: Pick<ReviewGroup, "state" | "code">): ReviewAction[] {
  if (state === "unconfirmed") return ["confirm", "discard"];
  if (suppressesRecipient(code)) return ["discard", "retry"];
  return canBeReleased(code) ? [awaitsApproval(state) ? "approve" : "retry", "discard"] : ["discard"];
}

/** What picks exactly the members of a group. */
export function criteriaOf({ state, code }: Pick<ReviewGroup, "state" | "code">): MessageCriteria {
  return awaitsApproval(state) ? { state, code } : { state, code, review: true };
}

export interface BulkRequest extends Omit<MessageCriteria, "review"> {
  ids?: string[];
  /** Says that no filter is meant. */
  all?: boolean;
  /** Counts, and changes nothing. */
  dryRun?: boolean;
  /** From a dry run. What has arrived or changed since is left alone. */
  countedAt?: string;
  note?: string;
}

export interface BulkResult {
  action: ReviewAction;
  dryRun: boolean;
  countedAt: string;
  /** How many it was done to, or would be. */
  count: number;
  /** Those that match and were left alone, by why. */
  skipped: { why: string; count: number }[];
  /** Of a dry run: the newest few. */
  sample: Message[];
}

export interface Correction {
  /** The right address or number. */
  to: string;
  /** The wrong one. Needed only if several recipients failed. */
  replace?: string;
  dryRun?: boolean;
  note?: string;
}

export const activityRanges = {
  "1h": { periodMs: 120_000, periods: 30 },
  "24h": { periodMs: 3_600_000, periods: 24 },
  "7d": { periodMs: 21_600_000, periods: 28 },
  "30d": { periodMs: 86_400_000, periods: 30 },
} as const;
export type ActivityRange = keyof typeof activityRanges;

/** What has become of the messages that were drafted in one period. */
export interface ActivityPeriod {
  start: string;
  sent: number;
  failed: number;
  blocked: number;
  waiting: number;
}
