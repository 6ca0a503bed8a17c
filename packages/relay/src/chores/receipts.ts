import type { AccountSettings, SmtpAccount, TwilioAccount } from "@outbox/core/settings";
import { findAccountId, registerMailbox, tidyEvidence } from "@outbox/db/receipts";
import type { RelayContext } from "../context.ts";
import { Mailbox } from "../providers/imap/mailbox.ts";
import type { Chore } from "./index.ts";
import { judgeReport, readMailbox } from "./mail.ts";
import { judgeCallbacks, pollTexts } from "./texts.ts";

/** The chores that find out what became of a message after its hand-off. */
export function receiptChores(context: RelayContext): Chore[] {
  const { sql, settings } = context;
  return [
    { name: "judging mail reports", ...onEvidence(context), run: () => judgeReport(context) },
    { name: "tidying evidence", everyMs: 3_600_000, run: () => tidyEvidence(sql) },
    ...settings.accounts.flatMap((account) =>
      account.channel === "sms" ? textChores(context, account) : mailChores(context, account),
    ),
  ];
}

function onEvidence({ pooled }: RelayContext): Pick<Chore, "everyMs" | "wakesOn"> {
  return { everyMs: pooled ? 1000 : 5000, wakesOn: "outbox_evidence" };
}

function textChores(context: RelayContext, account: TwilioAccount): Chore[] {
  const { name, callbacks } = account;
  const id = accountIdOf(context, account);
  const chores: Chore[] = [
    {
      name: `polling Twilio for sms/${name}`,
      everyMs: Math.min(context.settings.pollMs, 2000),
      run: async () => pollTexts(context, account, await id()),
    },
  ];
  if (callbacks) {
    const run = async (): Promise<boolean> => judgeCallbacks(context, callbacks, await id());
    chores.push({ name: `judging callbacks for sms/${name}`, ...onEvidence(context), run });
  }
  return chores;
}

function mailChores(context: RelayContext, account: SmtpAccount): Chore[] {
  const { name, imap } = account;
  const id = accountIdOf(context, account, (found) => registerMailbox(context.sql, found, imap?.intervalMs));
  if (!imap) return [{ name: `noting that email/${name} has no mailbox`, everyMs: 60_000, run: id }];
  const mailbox = new Mailbox(imap, context.settings.timeoutMs);
  return [
    {
      name: `reading the mailbox of email/${name}`,
      everyMs: Math.min(imap.intervalMs, 5000),
      run: async () => readMailbox(context, account, await id(), mailbox),
      stop: () => mailbox.close(),
    },
  ];
}

/** Asks the database until it has answered once. */
function accountIdOf(
  { sql }: RelayContext,
  account: AccountSettings,
  onFound?: (id: number) => Promise<void>,
): () => Promise<number> {
  let known: number | undefined;
  return async () => {
    if (known !== undefined) return known;
    const id = await findAccountId(sql, account);
    await onFound?.(id);
    known = id;
    return id;
  };
}
