import type { Check } from "@outbox/core";
import type { Incident, WatchdogState } from "./state.ts";

/** A recovery is remembered this long. Coming back within it counts as a flap. */
const flapWindowMs = 900_000;

/**
 * Brings the incidents in line with the checks. There is no cursor: what is open now is compared with what was
 * announced, so the order in which rows were committed does not matter.
 *
 * If the checks are not `complete`, an incident that they do not mention stays as it is. That is how one dead
 * database is one alarm, and not a row of false recoveries.
 */
export function observe(state: WatchdogState, checks: Check[], complete: boolean, now: number): void {
  const findings = new Map(checks.filter(({ status }) => status !== "ok").map((check) => [check.id, check]));
  for (const check of findings.values()) {
    const known = state.incidents[check.id];
    const open = known?.closedAt === undefined ? known : undefined;
    if (check.quiet && !open) continue;
    const incident = open ?? { check, openedAt: now, told: [], untold: [], flaps: known ? known.flaps + 1 : 0 };
    state.incidents[check.id] = incident;
    update(incident, check, now);
  }
  for (const [id, incident] of Object.entries(state.incidents)) {
    if (incident.closedAt !== undefined && now - incident.closedAt > flapWindowMs) delete state.incidents[id];
    else if (complete && !findings.has(id)) incident.clearedAt ??= now;
  }
}

function update(incident: Incident, { members = [], ...check }: Check, now: number): void {
  incident.clearedAt = undefined;
  if (!check.quiet) incident.check = check;
  const told = new Set(incident.told);
  const untold = new Set(incident.untold);
  incident.told = members.filter((member) => told.has(member));
  incident.untold = members.filter((member) => !told.has(member));
  if (incident.untold.some((member) => !untold.has(member))) incident.grewAt = now;
  incident.untoldSince = incident.untold.length > 0 ? (incident.untoldSince ?? now) : undefined;
}
