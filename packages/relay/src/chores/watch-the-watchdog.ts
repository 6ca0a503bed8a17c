import { Refusal } from "@outbox/core";
import { parseDraft } from "@outbox/core/draft";
import { admit, readWatchdogSilence, systemAgentId, toSubmission } from "@outbox/db";
import type { RelayContext } from "../context.ts";

const dayMs = 86_400_000;

/**
 * Mails the operator when no watchdog beats, and again each day. The key names the silence, so that a fleet of relays
 * sends one mail between them.
 */
export function watchTheWatchdog({ sql, settings }: RelayContext, operatorEmail: string): () => Promise<void> {
  const mailAccounts = settings.accounts.filter(({ channel }) => channel === "email");
  const account = mailAccounts.find(({ name }) => name === "default") ?? mailAccounts[0];
  let reachableSince: number | undefined;
  return async () => {
    const silence = await readWatchdogSilence(sql).catch((error) => {
      reachableSince = undefined;
      throw error;
    });
    // While the database was away, no watchdog could record a beat.
    reachableSince ??= performance.now();
    const silentMs = Math.min(silence?.silentMs ?? Number.POSITIVE_INFINITY, performance.now() - reachableSince);
    // A lease is what a relay gets to show life again, and a watchdog that restarts gets no less.
    if (!account || silentMs <= Math.max(settings.leaseMs, 2 * (silence?.periodMs ?? 0))) return;

    const draft = parseDraft({
      to: operatorEmail,
      account: account.name,
      priority: "high",
      key: `watchdog-silent:${silence?.since ?? "never"}:${Math.floor((silence?.silentMs ?? Date.now()) / dayMs)}`,
      subject: "Agent Outbox: the watchdog is silent",
      text:
        `No watchdog has finished a pass ${silence ? `since ${silence.since}` : "at all"}. Until one does, failures raise no alarm.\n\n` +
        'Start it again with "outbox up" or "outbox watchdog", then run "outbox status".',
    });
    const [answer] = await admit(sql, [toSubmission(systemAgentId, draft)]);
    // A conflict means that a relay with another account was first.
    if (answer instanceof Refusal && answer.code !== "key_conflict") throw answer;
  };
}
