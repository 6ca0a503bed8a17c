import type { Check } from "../check.ts";
import { formatDuration } from "../duration.ts";
import { explain } from "../reasons.ts";
import { type AccountFacts, ageMs, type Facts, isFresh, type RelayFacts } from "./facts.ts";
import { receiptChecks } from "./receipts.ts";
import { ago, code, count, quote, some } from "./wording.ts";

/** After this, a lost relay whose accounts others serve is taken to be gone for good. */
const mourningMs = 3_600_000;
const patienceWithTroubleMs = 60_000;
const startRelay = `Start one: ${code("outbox up")} or ${code("outbox relay")}`;

export function isLive(facts: Facts, relay: RelayFacts): boolean {
  return relay.stoppedAt === null && isFresh(facts, relay.beatAt, relay.periodMs);
}

function lastSign(relay: RelayFacts): string {
  return relay.stoppedAt ?? relay.beatAt ?? relay.startedAt;
}

function accountsOf(facts: Facts, relay: RelayFacts): AccountFacts[] {
  return facts.accounts.filter(({ id }) => relay.accountIds.includes(id));
}

export function isServed(facts: Facts, account: AccountFacts): boolean {
  return facts.relays.some((relay) => relay.accountIds.includes(account.id) && isLive(facts, relay));
}

export function accountLabel({ channel, name }: AccountFacts): string {
  return `${channel}/${name}`;
}

/** Relays that fell silent without stopping. Each one that started since stands in for one that it can replace. */
function lostRelays(facts: Facts): RelayFacts[] {
  const newcomers = new Set(facts.relays.filter((relay) => relay.beatAt !== null));
  return facts.relays.filter((relay) => {
    if (relay.stoppedAt !== null || isFresh(facts, lastSign(relay), relay.periodMs)) return false;
    const accounts = accountsOf(facts, relay);
    const replacement = [...newcomers].find(
      (other) => other.startedAt > lastSign(relay) && accounts.every(({ id }) => other.accountIds.includes(id)),
    );
    // One that never beat was a failed start, and the same newcomer makes up for any number of those.
    if (replacement && relay.beatAt !== null) newcomers.delete(replacement);
    if (replacement) return false;
    return ageMs(facts, lastSign(relay)) < mourningMs || !accounts.every((account) => isServed(facts, account));
  });
}

export function relayChecks(facts: Facts): Check[] {
  const live = facts.relays.filter((relay) => isLive(facts, relay));
  const lost = lostRelays(facts);
  if (lost.length > 0) {
    // Their own checks are quiet, so this one speaks for them.
    const unserved = facts.accounts
      .filter((account) => !isServed(facts, account) && lost.some(({ accountIds }) => accountIds.includes(account.id)))
      .map(accountLabel);
    const gap = unserved.length > 0 ? `, but none for ${some(unserved)}` : "";
    return [
      {
        id: "relay",
        status: "unknown",
        title: lost.length === 1 ? "A relay's heartbeat is stale" : `${lost.length} relays' heartbeats are stale`,
        expected: `A finished sweep every ${formatDuration(lost[0]?.periodMs ?? 0)}.`,
        found: live.length > 0 ? `${count(live.length, "other relay")} still at work${gap}.` : "No relay is sending.",
        since: lost.map(lastSign).sort()[0],
        causes: [...lost.map(({ id }) => id), ...unserved],
        details: lost.slice(-5).map((relay) => {
          const accounts = some(accountsOf(facts, relay).map(accountLabel));
          return `${code(relay.name)} for ${accounts}: last heard from ${ago(facts, lastSign(relay))}`;
        }),
        next: `If it still runs, its log says whether it has lost Redis or Postgres. If not, start it: ${code("outbox relay")}`,
      },
    ];
  }
  if (facts.accounts.length === 0) {
    const found = "No relay has registered an account.";
    const expected = "A relay that holds a provider's credentials.";
    return [{ id: "relay", status: "unknown", title: "No relay is running", expected, found, next: startRelay }];
  }
  return live.length > 0 ? [{ id: "relay", status: "ok", title: `${count(live.length, "relay")} at work` }] : [];
}

export function accountChecks(facts: Facts): Check[] {
  const served = facts.accounts.filter((account) => isServed(facts, account));
  return [...sendingChecks(facts), ...served.flatMap((account) => receiptChecks(facts, account))];
}

function sendingChecks(facts: Facts): Check[] {
  const lost = lostRelays(facts);
  return facts.accounts.map((account): Check => {
    const id = `account:${accountLabel(account)}`;
    const name = `Account ${code(accountLabel(account))}`;
    if (!isServed(facts, account)) {
      const relays = facts.relays.filter((relay) => relay.accountIds.includes(account.id));
      const restarting = relays.some((relay) => isFresh(facts, lastSign(relay), relay.periodMs));
      return {
        id,
        status: "unknown",
        title: `${name} has no live relay`,
        expected: "A relay that holds its credentials.",
        found: "Its messages wait, and will expire.",
        since: relays.map(lastSign).sort().at(-1),
        next: `${startRelay}. If the account is no longer used: ${code(`outbox account remove ${accountLabel(account)}`)}`,
        quiet: restarting || relays.some((relay) => lost.includes(relay)),
      };
    }
    const { trouble, troubleSince } = account;
    if (!trouble || !troubleSince) return { id, status: "ok", title: `${name} is ready` };
    const { summary, fix } = explain(trouble.code);
    return {
      id,
      status: "failing",
      title: `${name} is resting: ${summary}`,
      expected: "The provider takes its messages.",
      found: `${quote(trouble.message)} Messages wait, and lose no tries.`,
      since: troubleSince,
      next: `${fix} To probe it now: ${code(`outbox resume --account ${account.name}`)}`,
      // A refused login does not heal by waiting.
      quiet: trouble.code !== "login_refused" && ageMs(facts, troubleSince) < patienceWithTroubleMs,
    };
  });
}
