import type { Check } from "../check.ts";
import { ageMs, type Facts, isFresh } from "./facts.ts";
import { ago, code, quote } from "./wording.ts";

const forgottenAfterMs = 3_600_000;

export const noOutsidePing: Check = {
  id: "outside-ping",
  status: "ok",
  advice: true,
  title: "Nothing outside watches this host: if it dies, no alarm is raised",
  next: `Set WATCHDOG_PING_URL to a dead man's switch, or accept the risk with ${code("WATCHDOG_PING_URL=none")}`,
};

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
  const advice = live.every(({ outsidePing }) => outsidePing === "unset") ? [noOutsidePing] : [];
  if (!fault) return [{ ...base, status: "ok", title: "The watchdog is watching" }, ...advice];
  return [
    {
      ...base,
      status: "failing",
      title: "Alarms reach nobody",
      found: quote(fault.message),
      next: `Check DISCORD_WEBHOOK_URL, and restart the watchdog if you change it. To try it: ${code("outbox watchdog --test")}`,
    },
    ...advice,
  ];
}

/** An outbox that has only ever been used through SQL has no API to miss. */
export function apiChecks(facts: Facts): Check[] {
  if (!facts.api) return [];
  const { beatAt, periodMs } = facts.api;
  if (isFresh(facts, beatAt, periodMs)) return [{ id: "api", status: "ok", title: "The API is up" }];
  return [{ ...apiCheck(`It was last heard from ${ago(facts, beatAt)}.`), since: beatAt }];
}

export function apiCheck(problem: string): Check {
  return {
    id: "api",
    status: "unknown",
    title: "The API is unreachable",
    expected: "An API that takes drafts and pings.",
    found: `${problem} Agents cannot draft over HTTP, and late monitors raise no alarm until it is back.`,
    next: `Read its log, or start it: ${code("outbox up")} or ${code("outbox api")}`,
  };
}

export function pauseChecks(facts: Facts): Check[] {
  // An account's name covers both of its channels, and each has a row.
  const distinct = facts.pauses.filter(
    (pause, index, all) =>
      index === all.findIndex(({ account, agent }) => account === pause.account && agent === pause.agent),
  );
  return distinct.map(({ account, agent, actor, note, since }) => {
    const scope = account ? ` --account ${account}` : agent ? ` --agent ${agent}` : "";
    const what = account ? `Account ${code(account)}` : agent ? `Agent ${code(agent)}` : "All sending";
    return {
      id: `pause:${account ? `account/${account}` : agent ? `agent/${agent}` : "all"}`,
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
