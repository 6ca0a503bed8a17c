import { parse } from "node:querystring";
import { callbackPath } from "@outbox/core/receipts";
import type { TwilioAccount } from "@outbox/core/settings";
import { nextDue } from "@outbox/db";
import {
  claimCallbacks,
  claimFollowUps,
  closeCallback,
  type FollowUp,
  matchListedText,
  recordPolling,
  recordTextStatus,
} from "@outbox/db/receipts";
import type { RelayContext } from "../context.ts";
import { AccountTrouble } from "../providers/credentials.ts";
import { TwilioReader } from "../providers/twilio/api.ts";
import { readCallback, readStatus } from "../providers/twilio/status.ts";

/** Few, since these requests count against the same limit at Twilio as the sends. */
const pollsAtOnce = 4;
const callbacksAtOnce = 50;
const pageSize = 200;
/** How long before its hand-off, by Twilio's clock, and how long after our timeout a text can have been made. */
const skewMs = 30_000;
const lagMs = 120_000;

/** Asks Twilio about the texts that are due: by SID, or in its list for one whose answer was lost. */
export async function pollTexts(context: RelayContext, account: TwilioAccount, accountId: number): Promise<boolean> {
  const { sql, actor, settings, log } = context;
  const twilio = new TwilioReader(account, settings.timeoutMs);
  const due = await claimFollowUps(sql, accountId, pollsAtOnce, settings.pollMs);
  const ask = async (text: FollowUp): Promise<AccountTrouble | undefined> => {
    try {
      if (text.providerId) {
        const status = readStatus((await twilio.fetch(text.providerId)) ?? {});
        if (status) await recordTextStatus(sql, text, status, "poll", actor);
      } else await searchList(context, account, twilio, text);
    } catch (error) {
      if (!(error instanceof AccountTrouble)) throw error;
      log.warn({ id: text.id, attempt: text.attempt, error: error.message }, "Twilio gave no status");
      return error;
    }
  };
  const troubles = await Promise.all(due.map(ask));
  // Searches of the list do not count: their texts are unconfirmed, and have an alarm already.
  const bySid = troubles.filter((_, index) => due[index]?.providerId);
  if (bySid.length > 0) await recordPolling(sql, accountId, bySid.includes(undefined) ? undefined : bySid[0]?.reason);
  // A refused login or a 429 ends the turn. A question that Twilio cannot answer must not delay the others.
  const refusal = troubles.find((trouble) => trouble && trouble.reason.code !== "connection_failed");
  if (refusal) throw refusal;
  if (due.length < pollsAtOnce) return false;
  // Sending comes first. Meanwhile each turn still samples a few, which finds a fault of the account early.
  const next = await nextDue(sql, accountId);
  return !next || next.inMs > 0;
}

async function searchList(
  { sql, actor, settings }: RelayContext,
  { from }: TwilioAccount,
  twilio: TwilioReader,
  text: FollowUp,
): Promise<void> {
  if (text.body === null) return;
  const isService = from.startsWith("MG");
  // Twilio filters only by the date of sending, which a text that is still queued does not have.
  const listed = await twilio.list({ To: text.recipient, ...(!isService && { From: from }), PageSize: `${pageSize}` });
  const earliest = text.handedOffAt.getTime() - skewMs;
  const latest = text.handedOffAt.getTime() + settings.timeoutMs + lagMs;
  const madeAt = (created?: string | null): number => Date.parse(created ?? "");
  // A second match could be on the next page.
  if (listed.length >= pageSize && madeAt(listed.at(-1)?.date_created) >= earliest) return;

  const matches = listed.flatMap((candidate) => {
    const fits =
      candidate.to === text.recipient &&
      (isService ? candidate.messaging_service_sid : candidate.from) === from &&
      candidate.body === text.body &&
      madeAt(candidate.date_created) >= earliest &&
      madeAt(candidate.date_created) <= latest;
    return (fits && readStatus(candidate)) || [];
  });
  if (matches.length > 0) await matchListedText(sql, text, matches, latest - earliest, actor);
}

/** Checks each stored callback against the URL that Twilio was given, whatever a proxy made of it since. */
export async function judgeCallbacks(
  { sql, actor, log }: RelayContext,
  { publicUrl, authToken }: NonNullable<TwilioAccount["callbacks"]>,
  accountId: number,
): Promise<boolean> {
  const callbacks = await claimCallbacks(sql, accountId, callbacksAtOnce);
  for (const callback of callbacks) {
    const { default: twilio } = await import("twilio");
    const fields = parse(callback.form);
    const genuine = twilio.validateRequest(
      authToken.reveal(),
      callback.signature,
      publicUrl + callbackPath(callback),
      fields,
    );
    const status = genuine && readCallback(fields);
    if (status) await recordTextStatus(sql, callback, status, "callback", actor);
    if (!genuine) log.warn({ id: callback.id, attempt: callback.attempt }, "a callback's signature is wrong");
    await closeCallback(sql, callback.row, genuine);
  }
  return callbacks.length === callbacksAtOnce;
}
