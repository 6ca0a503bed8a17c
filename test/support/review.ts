import * as db from "@outbox/db";

const replies = {
  recipient_refused: "550 5.1.1 No such user here",
  mailbox_full: "552 5.2.2 Mailbox is over quota",
  no_answer: "The server did not answer within 60s of the final dot.",
};

/** Drafts messages, and has a relay's own routines settle them. `fates` has one state, or one for each recipient. */
export async function settled(
  outbox,
  drafts,
  fates,
  code = fates.includes("unconfirmed") ? "no_answer" : "recipient_refused",
) {
  const { sql, accountId } = outbox;
  const messages = await outbox.submit(drafts);
  const claims = await db.claimMessages(sql, accountId, drafts.length, 60_000, "relay:test");
  const reason = { code, message: replies[code] ?? code };
  const reports = claims.map(({ id, attempt, recipients }) => {
    const each = recipients.map((_, index) => (Array.isArray(fates) ? fates[index] : fates));
    const accepted = each.includes("sent");
    return {
      id,
      attempt,
      fates: each,
      reasons: each.map((fate) => (fate === "sent" ? null : reason)),
      ...(accepted
        ? { event: "accepted", receipt: { provider: "smtp", id: `<${id}@example.com>`, response: "250 2.0.0 OK" } }
        : { event: each.includes("unconfirmed") ? "unanswered" : "refused", reason }),
      tried: true,
      failed: false,
    };
  });
  await db.recordProgress(sql, reports, [], "relay:test");
  return messages.map(({ id }) => id);
}

export function several(count, fields = {}) {
  return Array.from({ length: count }, () => fields);
}
