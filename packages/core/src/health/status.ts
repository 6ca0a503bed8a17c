import { type Check, type FullStatus, verdict } from "../check.ts";
import { formatDuration } from "../duration.ts";
import type { Facts } from "./facts.ts";
import { runChecks } from "./rules.ts";
import { code, count } from "./wording.ts";

export type Figures = Pick<FullStatus, "counts" | "lastDay" | "oldestWaiting">;

export function judge(facts: Facts, figures: Figures): FullStatus {
  const checks = runChecks(facts).map(
    ({ members, sample, causes, quiet, holdMs, recoveryMs, source, ...check }): Check => check,
  );
  // A field that could not be read is missing, and a broken check says so.
  const { reviews = [], monitors: { total, troubled } = { total: 0, troubled: [] } } = facts as Partial<Facts>;
  const { tasks = [], changes = [] } = (facts as Partial<Facts>).ledger ?? {};
  const probes = tasks.filter(({ isProbe }) => isProbe);
  const inReview = (state: string): number =>
    reviews.reduce((sum, cause) => sum + (cause.state === state ? cause.total : 0), 0);
  const monitorsThatAre = (status: string): number => troubled.filter((monitor) => monitor.status === status).length;
  return {
    health: verdict(checks),
    at: facts.now,
    checks,
    ...figures,
    review: {
      dead: inReview("dead"),
      bounced: inReview("bounced"),
      unconfirmed: inReview("unconfirmed"),
      held: figures.counts.held,
      blocked: figures.counts.blocked,
    },
    monitors: {
      total,
      late: monitorsThatAre("late"),
      stuck: monitorsThatAre("stuck"),
      failing: monitorsThatAre("failing"),
    },
    probes: { total: probes.length, failing: probes.filter(({ wentWrong }) => wentWrong).length },
    decisionChanges: changes.map(({ subject, lockedAt, lockedBy, liftedAt, liftedBy }) => ({
      subject,
      change: liftedAt ? "lifted" : "locked",
      by: liftedBy ?? lockedBy,
      at: liftedAt ?? lockedAt,
    })),
  };
}

/** The figures of the morning check, in the same words for a terminal and for Discord. */
export function summarise(status: FullStatus): [label: string, text: string][] {
  const { at, review, oldestWaiting: oldest, lastDay, counts } = status;
  const { total, ...troubled } = status.monitors;
  const onTime = total - troubled.late - troubled.stuck - troubled.failing;
  const waiting = counts.draft + counts.queued + counts.retrying + counts.sending;
  const longest = oldest
    ? `the oldest has been due for ${formatDuration(Date.parse(at) - Date.parse(oldest.since))}: ${code(oldest.id)}`
    : "none is due yet";
  return [
    ["To review", listed(review) || "nothing"],
    ["Waiting", waiting > 0 ? `${count(waiting, "message")}; ${longest}` : "nothing"],
    ["Last 24h", listed(lastDay, true)],
    ["Monitors", listed({ ...troubled, "on time": onTime }) || "none"],
    ...ledgerFigures(status),
    ["All time", listed(counts) || "no messages yet"],
  ];
}

/** An outbox that has no probes or decisions says nothing of them. */
function ledgerFigures({ at, probes, decisionChanges }: FullStatus): [label: string, text: string][] {
  const latest = decisionChanges
    .slice(0, 2)
    .map(
      (one) =>
        `${code(one.subject, 40)} ${one.change} by ${one.by} ${formatDuration(Math.max(0, Date.parse(at) - Date.parse(one.at)))} ago`,
    );
  const more = decisionChanges.length - latest.length;
  const figures = {
    Probes: listed({ failing: probes.failing, passing: probes.total - probes.failing }),
    Decisions: [...latest, ...(more > 0 ? [`${more} more this week`] : [])].join("; "),
  };
  return Object.entries(figures).filter(([, text]) => text);
}

function listed(figures: Record<string, number>, withZeros = false): string {
  return Object.entries(figures)
    .filter(([, number]) => withZeros || number > 0)
    .map(([label, number]) => count(number, label, label))
    .join(", ");
}
