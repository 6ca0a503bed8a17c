import { randomBytes } from "node:crypto";
import type { Check } from "@outbox/core";
import type { Facts } from "@outbox/core/health";
import type { Incident, WatchdogState } from "./state.ts";

/** A recovery is remembered this long. Coming back within it counts as a flap. */
export const flapWindowMs = 900_000;

/**
 * Brings the incidents in line with the checks. There is no cursor: what is open now is compared with what was
 * announced, so the order in which rows were committed does not matter.
 *
 * If the checks are not `complete`, an incident that they do not mention stays as it is. That is how one dead
 * database is one alarm, and not a row of false recoveries. The same goes for the incidents of a broken rule.
 */
export function observe(state: WatchdogState, checks: Check[], complete: boolean, now: number): void {
  const findings = new Map(checks.filter(({ status }) => status !== "ok").map((check) => [check.id, check]));
  const suspects: WatchdogState["suspects"] = {};
  for (const check of findings.values()) {
    const known = state.incidents[check.id];
    const open = known?.closedAt === undefined ? known : undefined;
    if (!open && check.quiet) continue;
    const firstSeen = state.suspects[check.id] ?? now;
    if (!open && check.holdMs && now - firstSeen < check.holdMs) {
      suspects[check.id] = firstSeen;
      continue;
    }
    const incident = open ?? begin(check, known ? known.flaps + 1 : 0, now);
    state.incidents[check.id] = incident;
    update(incident, check, now);
  }
  state.suspects = suspects;

  for (const [id, incident] of Object.entries(state.incidents)) {
    if (incident.closedAt !== undefined && now - incident.closedAt > flapWindowMs) delete state.incidents[id];
    else if (complete && !findings.has(id) && !findings.has(`broken:${incident.check.source}`)) {
      incident.clearedAt ??= now;
      if (incident.announcedAt === undefined && isSilenced(state, incident, now)) incident.closedAt ??= now;
    }
  }
}

/** Takes in what operators have acknowledged and silenced. It is kept, so that it holds while the database is away. */
export function applyMutes(state: WatchdogState, { mutes, now: databaseNow }: Facts, now: number): void {
  for (const incident of Object.values(state.incidents)) incident.acknowledgedRound = mutes.acknowledged[incident.id];
  const skewMs = now - Date.parse(databaseNow);
  state.silences = Object.fromEntries(
    Object.entries(mutes.silencedUntil).map(([check, until]) => [check, Date.parse(until) + skewMs]),
  );
}

export function isSilenced(state: WatchdogState, { check }: Incident, now: number): boolean {
  return now < (state.silences[check.id] ?? 0);
}

export function causesOf({ causes, members, title }: Check): string[] {
  return causes ?? (members ? [] : [title]);
}

function begin(check: Check, flaps: number, now: number): Incident {
  return { id: randomBytes(5).toString("hex"), check, openedAt: now, told: [], untold: [], flaps, round: 0 };
}

function update(incident: Incident, finding: Check, now: number): void {
  const { members = [], sample, ...check } = finding;
  incident.clearedAt = undefined;
  if (!check.quiet) incident.check = { ...check, causes: causesOf(finding) };
  const { total = members.length, times = [] } = sample ?? {};
  const { horizon = 0, total: totalBefore = total } = incident;
  const told = new Set(incident.told);
  const untold = new Set(incident.untold);
  const isOld = (member: number, index: number): boolean =>
    told.has(member) || (!untold.has(member) && (times[index] ?? Number.POSITIVE_INFINITY) <= horizon);
  // One that committed late may lie outside the sample. Then only the total shows it, and the newest stands in for it.
  const unseen = total > totalBefore && members.every(isOld) ? 0 : -1;
  incident.told = members.filter((member, index) => isOld(member, index) && index !== unseen);
  incident.untold = members.filter((member, index) => !isOld(member, index) || index === unseen);
  incident.total = total;
  if (total > members.length) incident.horizon = Math.max(horizon, times.at(-1) ?? 0);
  if (incident.untold.some((member) => !untold.has(member))) incident.grewAt = now;
  incident.untoldSince = incident.untold.length > 0 ? (incident.untoldSince ?? now) : undefined;
}
