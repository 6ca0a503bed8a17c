import type { Check } from "../check.ts";
import { ageMs, type Facts, isFresh } from "./facts.ts";
import { ago, code, quote } from "./wording.ts";

const forgottenAfterMs = 3_600_000;

/** Quiet, because a watchdog cannot alarm about itself. */
export function watchdogChecks(facts: Facts): Check[] {
  const [latest] = facts.watchdogs;
  const live = facts.watchdogs.filter(({ beatAt, periodMs }) => isFresh(facts, beatAt, periodMs));
  const base = { id: "watchdog", quiet: true };
  if (live.length === 0) {
    return [
      {
        ...base,
        status: "unknown",
        title: "No watchdog is watching",
        found: latest ? `The last pass finished ${ago(facts, latest.beatAt)}.` : "None has ever finished a pass.",
        since: latest?.beatAt,
        next: `Start it: ${code("outbox watchdog")}`,
      },
    ];
  }
  const fault = live.every((watchdog) => watchdog.fault) && live[0]?.fault;
  if (!fault) return [{ ...base, status: "ok", title: "The watchdog is watching" }];
  return [
    {
      ...base,
      status: "failing",
      title: "Alarms reach nobody",
      found: quote(fault.message),
      next: `Set DISCORD_WEBHOOK_URL to a working webhook, and restart the watchdog.`,
    },
  ];
}

export function pauseChecks(facts: Facts): Check[] {
  return facts.pauses.map(({ account, agent, actor, note, since }) => {
    const scope = account ? ` --account ${account}` : agent ? ` --agent ${agent}` : "";
    const what = account ? `Account ${code(account)}` : agent ? `Agent ${code(agent)}` : "All sending";
    return {
      id: `pause:${scope.trim()}`,
      status: "failing",
      title: `${what} is paused`,
      expected: "A pause is lifted once its cause is fixed.",
      found: `Paused by ${code(actor)}${note ? `: ${quote(note)}` : "."} Drafts queue, and will expire.`,
      since,
      next: `To lift it: ${code(`outbox resume${scope}`)}`,
      quiet: ageMs(facts, since) < forgottenAfterMs,
    };
  });
}

/** Stands in for every other check, since none can be made. */
export function databaseCheck(problem: string): Check {
  return {
    id: "database",
    status: "failing",
    title: "The database is unreachable",
    expected: "Postgres answers.",
    found: `${quote(problem)} Nothing can be drafted, sent or checked.`,
    next: `Check Postgres and DATABASE_URL, then: ${code("outbox status")}`,
  };
}

export function schemaCheck(problem: string): Check {
  return {
    id: "database",
    status: "unknown",
    title: "The watchdog cannot read the database",
    expected: "A schema and a login that this release knows.",
    found: `${quote(problem)} Nothing is being checked.`,
    next: `Put that right, then: ${code("outbox status")}`,
  };
}
