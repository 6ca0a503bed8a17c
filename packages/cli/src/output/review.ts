import { oneLine } from "@outbox/core";
import { count } from "@outbox/core/health";
import {
  actionWords,
  awaitsApproval,
  type BulkResult,
  explainCause,
  groupActions,
  type ReviewGroup,
} from "@outbox/core/review";
import { listLines, stateLabel } from "./messages.ts";
import { dim, heading, indent, type Line, shortTime, table } from "./print.ts";

export function groupLines(groups: ReviewGroup[]): Line[] {
  if (groups.length === 0) return ["Nothing waits for review or approval."];
  return groups.flatMap((group, index): Line[] => {
    const { state, code, agents, since, reply } = group;
    const { summary, fix } = explainCause(code);
    const filter = `--state ${state} --code ${code}`;
    const next =
      state === "unconfirmed"
        ? "outbox confirm ID, or outbox retry ID --accept-duplicate"
        : `outbox ${groupActions(group)[0]} ${filter}`;
    return [
      ...(index > 0 ? [""] : []),
      [heading(`${group.count.toLocaleString("en")} `), stateLabel(state), heading(`: ${summary}`)],
      ...indent(
        table([
          [dim("From"), `${agents.join(", ")}, since ${shortTime(since)}`],
          [dim("Latest"), oneLine(reply ?? "", 200)],
          [dim("Fix"), fix],
          [dim("See"), `outbox list ${awaitsApproval(state) ? "" : "--review "}${filter}`],
          [dim("Then"), next],
        ]),
      ),
    ];
  });
}

export function bulkLines({ action, dryRun, sample, skipped, ...result }: BulkResult): Line[] {
  if (result.count === 0 && skipped.length === 0) {
    return [`No message matches, so there is nothing to ${action}. See what waits: outbox review`];
  }
  const unlisted = result.count - sample.length;
  return [
    ...(sample.length > 0 ? [...listLines(sample), ...(unlisted > 0 ? [dim(`and ${unlisted} more`)] : []), ""] : []),
    heading(`${dryRun ? `Would ${action}` : actionWords[action].done} ${count(result.count, "message")}.`),
    ...skipped.map(({ why, count }) => `${count.toLocaleString("en")} left alone. ${why}`),
  ];
}
