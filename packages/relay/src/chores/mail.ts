import type { SmtpAccount } from "@outbox/core/settings";
import {
  applyMailReport,
  claimFollowUps,
  claimMailbox,
  claimMailReport,
  closeMailReport,
  recordSentCopies,
  releaseMailbox,
  storeMailReport,
} from "@outbox/db/receipts";
import type { RelayContext } from "../context.ts";
import { AccountTrouble } from "../providers/credentials.ts";
import type { Mailbox } from "../providers/imap/mailbox.ts";
import { readReport } from "../providers/reports/read.ts";
import { messageIdOf } from "../providers/smtp/message-id.ts";

/** If a turn takes longer, another relay may read the same mails, which does no harm. */
const turnMs = 120_000;
const searchesPerTurn = 20;

/** Judges the oldest stored report, whether it came from a mailbox or from an operator. */
export async function judgeReport({ sql, actor, journal }: RelayContext): Promise<boolean> {
  const stored = await claimMailReport(sql);
  if (!stored) return false;
  const report = await readReport(stored.raw, { mayBeForwarded: stored.actor !== null });
  // A bounce can overtake the commit of the id that it quotes.
  await journal.flush();
  if (report) await applyMailReport(sql, stored.id, report, stored.actor ?? actor);
  else await closeMailReport(sql, stored.id, { result: "not_a_report", recipients: [] });
  return true;
}

/** Stores the new mails that may be reports, and looks in the Sent folder for messages that are in doubt. */
export async function readMailbox(
  { sql, actor, settings, log }: RelayContext,
  { name, from }: SmtpAccount,
  accountId: number,
  mailbox: Mailbox,
): Promise<boolean> {
  const place = await claimMailbox(sql, accountId, mailbox.intervalMs, turnMs);
  if (!place) return false;
  try {
    const withheld = (): number => Object.values(place).flatMap((folder) => folder.withheld).length;
    const before = withheld();
    const more = await mailbox.readReports(place, (raw) => storeMailReport(sql, raw, null));
    if (withheld() > before) log.warn({ account: name, mails: withheld() }, "the IMAP server will not give some mails");
    for (const mail of await claimFollowUps(sql, accountId, searchesPerTurn, settings.pollMs)) {
      const messageId = messageIdOf(mail.id, from);
      const found = await mailbox.countSent(messageId);
      if (found) await recordSentCopies(sql, mail, { ...found, messageId }, actor);
    }
    await releaseMailbox(sql, accountId, { place, more });
    return more;
  } catch (error) {
    const trouble = error instanceof AccountTrouble && !mailbox.closed ? error.reason : undefined;
    await releaseMailbox(sql, accountId, { place, trouble });
    throw error;
  }
}
