import * as db from "@outbox/db";
import { open, outboxDatabase } from "../../../test/support/database.ts";

const actor = "relay:test";
const receipt = { provider: "smtp", id: "<1@example.com>", response: "250 ok" };
const reason = { code: "test", message: "As the test says." };

const reports = {
  sent: { event: "accepted", receipt, tried: true, failed: false },
  retrying: { event: "deferred", reason, tried: true, failed: true, delay_ms: 0 },
  dead: { event: "refused", reason, tried: true, failed: false },
  unconfirmed: { event: "unanswered", reason, tried: true, failed: false },
  queued: { event: "handed back", tried: false, failed: false },
};

/** A database with an account, and each of a relay's moves as a separate step, made with the relay's own login. */
export async function withRelayMoves(accountFields = {}) {
  const outbox = await outboxDatabase();
  const accountId = await outbox.account(accountFields);
  const sql = open(await outbox.login("relay"));
  const claimMany = (wanted, account = accountId) => db.claimMessages(sql, account, wanted, 60_000, actor);
  const reportAs = ({ id, attempt }, verdict, fates) => {
    const reasons = fates.map((fate) => reports[fate]?.reason ?? null);
    return db.recordProgress(sql, [{ id, attempt, fates, reasons, ...reports[verdict] }], [], actor);
  };
  return {
    ...outbox,
    accountId,
    relaySql: sql,
    claimMany,
    claim: async () => (await claimMany(1))[0],
    async mark({ id, attempt, fates }) {
      const mark = { id, attempt, recipients: fates.filter((fate) => fate === "sending").length };
      return (await db.recordProgress(sql, [], [mark], actor)).has(mark);
    },
    /** The first fate is the provider's verdict. Further ones are for further recipients. */
    report(claim, ...fates) {
      const verdict = fates.find((fate) => fate !== null);
      return reportAs(claim, verdict, fates);
    },
    reportAs,
    async loseLease({ id }) {
      await outbox.backdate(id, "lease_until");
      return db.recoverLeases(sql, actor);
    },
    async expire({ id }) {
      await outbox.backdate(id, "expires_at");
      return db.expireMessages(sql, actor);
    },
  };
}
