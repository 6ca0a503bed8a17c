import type { Reason, State } from "@outbox/core";
import type { Claim, Report } from "@outbox/db";
import type { Outcome, Verdict } from "./providers/provider.ts";

export interface RetryPolicy {
  attempts: number;
  backoffMs: number;
}

const longestBackoffMs = 3_600_000;

/** Doubles with each failure. The jitter only lengthens it, so that a delay is never less than what was set. */
export function backoff(failures: number, firstMs: number): number {
  return Math.min(firstMs * 2 ** failures, Math.max(firstMs, longestBackoffMs)) * (1 + Math.random() / 4);
}

const events = {
  accepted: "accepted",
  later: "deferred",
  refused: "refused",
  unknown: "unanswered",
  account: "handed back",
  withheld: "handed back",
} as const satisfies Record<Verdict["kind"], Report["event"]>;

/** What follows from an outcome, for each recipient. Providers report; only this decides. */
export function decide(claim: Claim, outcome: Outcome, policy: RetryPolicy): Report {
  const tried = events[outcome.kind] !== "handed back";
  const lastTry = claim.failures + 1 >= policy.attempts;

  const follow = (verdict: Verdict): [State, Reason | null] => {
    if (verdict.kind === "accepted") return ["sent", null];
    if (verdict.kind === "withheld") return ["queued", null];
    if (verdict.kind === "unknown") return ["unconfirmed", verdict.reason];
    if (verdict.kind === "refused") return ["dead", verdict.reason];
    if (!tried) return ["queued", verdict.reason];
    // The account failed for this recipient after it had served others. That is no reason to give up.
    if (!lastTry || verdict.kind === "account") return ["retrying", verdict.reason];
    const message = `Gave up after ${policy.attempts} ${policy.attempts === 1 ? "try" : "tries"}: ${verdict.reason.message}`;
    return ["dead", { code: "attempts_exhausted", message }];
  };
  const results = claim.recipients.map((address, index) =>
    claim.fates[index] === "sending" ? follow((tried && outcome.rejected?.get(address)) || outcome) : undefined,
  );
  const fates = results.map((result) => result?.[0] ?? null);
  const reasons = results.map((result) => result?.[1] ?? null);
  const reason = reasons.find((candidate) => candidate !== null);
  const failed = fates.includes("retrying");

  return {
    id: claim.id,
    attempt: claim.attempt,
    event: events[outcome.kind],
    fates,
    reasons: reason && reasons,
    reason,
    receipt: outcome.kind === "accepted" ? outcome.receipt : undefined,
    tried,
    failed,
    delay_ms: failed
      ? backoff(claim.failures, policy.backoffMs)
      : outcome.kind === "account"
        ? troubleDelay(claim)
        : undefined,
  };
}

/**
 * The message goes to the back of its line, so that the next probe is another. If it keeps upsetting an account
 * that works for the rest, it is the likely cause, and stays away for longer each time.
 */
function troubleDelay({ probe, attempt }: Claim): number {
  return probe ? 0 : Math.min(125 * 2 ** attempt, 300_000);
}
