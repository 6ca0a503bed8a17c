import type { Check } from "@outbox/core";
import { brokenCheck, type Facts, lapseCheck } from "@outbox/core/health";
import { causesOf } from "./incidents.ts";
import type { WatchdogState } from "./state.ts";

/**
 * Findings about runs that went wrong since the last pass, and that neither `checks` nor an open incident speaks of.
 * Each is found once, so it alarms and recovers like any other, and is silenced and damped with its job's check.
 */
export function takeInLapses(state: WatchdogState, { lapses, errors }: Facts, checks: Check[]): Check[] {
  if (errors.lapses) return [brokenCheck("lapses", errors.lapses)];
  const open = Object.values(state.incidents).filter(({ clearedAt }) => clearedAt === undefined);
  const known = [...checks.filter(({ status }) => status !== "ok"), ...open.map(({ check }) => check)];
  const before = state.lapses;
  const findings: Check[] = [];
  state.lapses = {};
  for (const lapse of lapses) {
    const { kind, agent, name, cause, at, total } = lapse;
    const key = `${cause}:${kind}:${agent ?? ""}/${name}`;
    state.lapses[key] = { at, total };
    const unseen = total - (before[key]?.total ?? 0);
    if (unseen === 0 && before[key]?.at === at) continue;

    const finding = lapseCheck(lapse, Math.max(unseen, 1));
    const rivals = [...known, ...findings].filter(({ id }) => id === finding.id);
    if (rivals.some((rival) => causesOf(finding).every((one) => causesOf(rival).includes(one)))) continue;
    // Its check is taken up with something else, which it must not displace.
    findings.push(rivals.length > 0 ? { ...finding, id: `lapse:${key}` } : finding);
  }
  return findings;
}
