export interface Explanation {
  /** Completes "Dead letter: …". */
  summary: string;
  /** The likely fix, before any retry. */
  fix: string;
}

const explanations: Record<string, Explanation> = {
  recipient_refused: { summary: "the provider refused the recipient", fix: "Check the address or number." },
  mailbox_full: { summary: "the recipient's mailbox is full", fix: "Retry once they have made room." },
  policy_refused: {
    summary: "the provider's policy refused it",
    fix: "Read the reply: it may be about the content, or about what this account may send.",
  },
  content_refused: { summary: "the provider refused the message", fix: "Read the reply, and have the agent redraft." },
  too_large: { summary: "it is too large for the provider", fix: "Have the agent send a smaller one." },
  needs_smtputf8: {
    summary: "the server cannot take the address",
    fix: "Use the recipient's ASCII address, or a server that offers SMTPUTF8.",
  },
  opted_out: {
    summary: "the recipient has opted out",
    fix: "Only they can undo that, by texting START. Then lift the suppression with outbox suppress remove.",
  },
  country_not_enabled: {
    summary: "texts to that country are not enabled",
    fix: "Enable it under Geo Permissions in Twilio's console.",
  },
  hard_bounce: {
    summary: "the address does not exist",
    fix: "It is now suppressed. Correct it, or if it is right after all, lift that with outbox suppress remove.",
  },
  complaint: { summary: "the recipient reported it as spam", fix: "Leave them suppressed, unless they ask for mail." },
  delivery_expired: {
    summary: "the provider gave up trying to deliver it",
    fix: "Retry if it is still worth sending.",
  },
  unreachable: { summary: "the phone could not be reached", fix: "Retry later: it may be off, or out of range." },
  undelivered: {
    summary: "it was accepted, and then not delivered",
    fix: "Read the reason. A retry could give a second copy if the report is wrong.",
  },
  deferred: { summary: "the provider asked for a later try", fix: "Wait: it is tried again by itself." },
  connection_lost: { summary: "the connection broke before the hand-off", fix: "Wait: it is tried again by itself." },
  attempts_exhausted: { summary: "every try failed", fix: "Read the last reply, and retry once its cause has passed." },
  expired: { summary: "it expired before it could be sent", fix: "Retry only if it is still worth sending." },
  no_answer: {
    summary: "the provider gave no clear answer",
    fix: "Look in the provider's log or Sent folder. If the provider is just slow, raise RELAY_TIMEOUT.",
  },
  relay_lost: { summary: "a relay stopped in mid-send", fix: "Look in the provider's log or Sent folder." },
  internal_error: { summary: "the relay met an error of its own", fix: "Please report it, with the relay's log." },
  invalid_draft: { summary: "the draft is not valid", fix: "Discard it, and have the agent redraft." },
  hold_expired: { summary: "nobody approved it before it expired", fix: "Read it. A retry counts as your approval." },
  rate_gate: {
    summary: "the recipient was written to too recently",
    fix: "Approve it if they should get this one too. For messages that recur, declare a kind with outbox gate.",
  },
  daily_limit: {
    summary: "the agent has reached its daily limit",
    fix: "Check that it is not looping, then raise the limit with outbox agent set.",
  },
  recipient_not_allowed: {
    summary: "the agent may not write to that recipient",
    fix: "Approve this one, or widen --allow with outbox agent set.",
  },
  suppressed: { summary: "the recipient is suppressed", fix: "See why with outbox suppress list." },
  forbidden_kind: {
    summary: "a decision forbids its kind",
    fix: "Approve this one, or lift the decision with outbox decision lift.",
  },
  agent_revoked: { summary: "its agent was revoked", fix: "Approve it only if it should still go out." },
  login_refused: { summary: "its login was refused", fix: "Correct the credentials and restart the relay." },
  sender_refused: {
    summary: "its sender was refused",
    fix: "Check that this login and machine may send as SMTP_FROM or TWILIO_FROM, and that a US number is registered.",
  },
  callback_refused: {
    summary: "Twilio will not call back to the public URL",
    fix: "Correct OUTBOX_PUBLIC_URL, or unset it for the relay.",
  },
  no_folder: { summary: "a folder cannot be opened", fix: "Check the folders that IMAP_URL and IMAP_SENT name." },
  quota_exceeded: { summary: "its quota is used up", fix: "Wait for the quota to renew, or raise it." },
  rate_limited: { summary: "the provider asks it to slow down", fix: "Lower its rate or its connections." },
  tls_failed: {
    summary: "no secure connection could be made",
    fix: "Check the port, SMTP_TLS and the certificate. For a private authority, set SMTP_CA_FILE.",
  },
  connection_failed: { summary: "the provider cannot be reached", fix: "Check the URL and the network." },
};

/** A newer relay may have stored a code that this build has not heard of. */
export function explain(code: string): Explanation {
  return (Object.hasOwn(explanations, code) && explanations[code]) || { summary: code, fix: "Read its history." };
}
