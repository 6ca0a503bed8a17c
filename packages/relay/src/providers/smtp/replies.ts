import type { Failure } from "../provider.ts";

export type Step = "sender" | "recipient" | "content";

/** A complete 4xx or 5xx reply. Anything else that is not a success is noise, and proves nothing. */
export function isFailureReply(reply: string | undefined): reply is string {
  return reply !== undefined && /^[45]\d\d(?:[ -]|$)/.test(reply);
}

interface Rule {
  matches: RegExp;
  kind: Failure["kind"];
  code: string;
  step?: Step;
}

/** The first match wins. A 5xx that is about our account must not dead-letter one message after another. */
const rules: Rule[] = [
  // Gmail's, Microsoft 365's and SES's quotas, and a Microsoft sender whose own mailbox is full.
  { matches: /^5\d\d.5\.4\.5\b|SubmissionQuotaExceeded|^454.*daily/i, kind: "account", code: "quota_exceeded" },
  { matches: /^554.5\.2\.2\b.*STOREDRV\.Submission/s, kind: "account", code: "quota_exceeded" },
  { matches: /^421|^432|^454.*(rate|throttl)/i, kind: "account", code: "rate_limited" },
  { matches: /^53[045]|^5\d\d.5\.7\.(30|57|139)\b/, kind: "account", code: "login_refused" },
  {
    matches: /^5\d\d.5\.(1\.8|7\.60|2\.25[1-5])\b|^5.*Sender address rejected/i,
    kind: "account",
    code: "sender_refused",
  },
  { matches: /^554.*not verified/i, kind: "account", code: "sender_refused" },
  { matches: /^4/, kind: "later", code: "deferred" },
  { matches: /^5\d\d.5\.2\.2\b/, kind: "refused", code: "mailbox_full" },
  { matches: /^552|^5\d\d.5\.(3\.4|2\.3)\b/, kind: "refused", code: "too_large" },
  { matches: /^5/, step: "sender", kind: "account", code: "sender_refused" },
  { matches: /^5\d\d.5\.7\./, kind: "refused", code: "policy_refused" },
  { matches: /^5/, step: "recipient", kind: "refused", code: "recipient_refused" },
];

export function classifyReply(reply: string, step: Step): Failure {
  const rule = rules.find((rule) => (rule.step ?? step) === step && rule.matches.test(reply));
  return { kind: rule?.kind ?? "refused", reason: { code: rule?.code ?? "content_refused", message: reply } };
}
