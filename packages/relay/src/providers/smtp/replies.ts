import type { Failure } from "../provider.ts";

export type Step = "opening" | "sender" | "recipient" | "content";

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
  {
    matches: /^5\d\d.5\.(4\.5|1\.90)\b|Submission ?Quota ?Exceeded|^454.*daily/is,
    kind: "account",
    code: "quota_exceeded",
  },
  { matches: /^554.5\.2\.2\b.*STOREDRV\.Submission/s, kind: "account", code: "quota_exceeded" },
  { matches: /^421|^432|^454.*\b(rate|throttl)/is, kind: "account", code: "rate_limited" },
  { matches: /^530.*STARTTLS|^538|^5\d\d.5\.7\.11\b/is, kind: "account", code: "tls_failed" },
  { matches: /^53[045]|^5\d\d.5\.7\.(30|57|139)\b/, kind: "account", code: "login_refused" },
  { matches: /^5\d\d.5\.(1\.8|7\.60|2\.25[1-5])\b|^554.*not verified/is, kind: "account", code: "sender_refused" },
  // Postfix keeps its verdict on the client and the sender until RCPT.
  { matches: /(Sender address|Client host|Helo command) rejected/i, kind: "account", code: "sender_refused" },
  // 503 is about the dialogue, and says nothing against the message.
  { matches: /^4|^503/, kind: "later", code: "deferred" },
  // Too many recipients at once: the rest go in a later mail (RFC 5321 4.5.3.1.10).
  { matches: /^5\d\d.5\.5\.3\b|^552.*too many recipients/is, step: "recipient", kind: "later", code: "deferred" },
  { matches: /^5\d\d.5\.2\.2\b/, kind: "refused", code: "mailbox_full" },
  { matches: /^552(?!.5\.(3\.4|2\.3))/, step: "recipient", kind: "refused", code: "mailbox_full" },
  // Gmail refuses a dangerous attachment with 552 5.7.0.
  { matches: /^552(?!.5\.7\.)|^5\d\d.5\.(3\.4|2\.3)\b/, kind: "refused", code: "too_large" },
  { matches: /^5/, step: "sender", kind: "account", code: "sender_refused" },
  { matches: /^5\d\d.5\.7\./, kind: "refused", code: "policy_refused" },
  { matches: /^5/, step: "recipient", kind: "refused", code: "recipient_refused" },
];

/** The reason's message is the reply as it came, which may echo a secret. */
export function classifyReply(reply: string, step: Step): Failure {
  // Servers quote the recipient, and a mail to daily@ must not read as a quota.
  const words = reply.replace(/[^\s<]{1,64}@[^\s>]+/g, "");
  const rule = rules.find((rule) => (rule.step ?? step) === step && rule.matches.test(words));
  return { kind: rule?.kind ?? "refused", reason: { code: rule?.code ?? "content_refused", message: reply } };
}
