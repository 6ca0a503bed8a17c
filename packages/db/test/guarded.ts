import * as db from "@outbox/db";
import { open, outboxDatabase } from "../../../test/support/database.ts";

const actor = "relay:test";
const outcomes = {
  sent: { event: "accepted", receipt: { provider: "smtp", id: "<1@example.com>", response: "250 ok" } },
  dead: { event: "refused", reason: { code: "test", message: "As the test says." } },
  unconfirmed: { event: "unanswered", reason: { code: "test", message: "As the test says." } },
};

/** An outbox with the default policy, a mail account and a US text account. */
export async function guardedOutbox() {
  const outbox = await outboxDatabase({ guarded: true });
  const accountId = await outbox.account();
  await outbox.account({ channel: "sms", sender: "+12025550100" });
  const relaySql = open(await outbox.login("relay"));
  const claim = () => db.claimMessages(relaySql, accountId, 1000, 60_000, actor);
  const offer = async (fields, by) => (await outbox.submit([fields], by))[0];
  return {
    ...outbox,
    relaySql,
    claim,
    /** The message, or the refusal. */
    offer,
    /** The state that a draft is admitted in, or the code of the rule that turns it down. */
    async verdict(fields, by) {
      const answer = await offer(fields, by);
      return answer.state ?? answer.details.reason?.code ?? answer.code;
    },
    /** Ends all mail that is due as the provider might, and gives the ids. */
    async deliver(fate = "sent") {
      const claims = await claim();
      const reports = claims.map(({ id, attempt, fates }) => ({
        id,
        attempt,
        fates: fates.map(() => fate),
        reasons: fates.map(() => outcomes[fate].reason),
        tried: true,
        failed: false,
        ...outcomes[fate],
      }));
      await db.recordProgress(relaySql, reports, [], actor);
      return claims.map(({ id }) => id);
    },
    /** Stands in for the passing of time. */
    async pass(span) {
      await outbox.sql.unsafe(`
        update outbox.addressees set slot_at = slot_at - interval '${span}';
        update outbox.drafts set created_at = created_at - interval '${span}';
        update outbox.usage set hour = hour - interval '${span}';
        update outbox.messages set due_at = due_at - interval '${span}', cleared_until = cleared_until - interval '${span}'`);
    },
  };
}

export function inHours(hours) {
  return new Date(Date.now() + hours * 3_600_000).toISOString();
}
