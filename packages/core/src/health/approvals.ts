import type { Check } from "../check.ts";
import { formatDuration } from "../duration.ts";
import { ageMs, type Facts } from "./facts.ts";
import { code, count, some, utc } from "./wording.ts";

const patienceMs = 900_000;

export function approvalChecks(facts: Facts): Check[] {
  const { total, oldest } = facts.approvals;
  const title = `${count(total, "draft waits", "drafts wait")} for approval`;
  const overdue = oldest.filter(({ since }) => ageMs(facts, since) >= patienceMs);
  const [first] = overdue;
  if (!first) return total > 0 ? [{ id: "approvals", status: "ok", title, page: "/approvals" }] : [];

  const id = total === 1 ? first.id : "ID";
  const read = code(total === 1 ? `outbox show ${id}` : "outbox list --state held");
  return [
    {
      id: "approvals",
      status: "failing",
      title,
      expected: `An operator decides within ${formatDuration(patienceMs)}.`,
      found: `Still held. Drafted by ${some([...new Set(overdue.map(({ agent }) => agent))])}.`,
      since: first.since,
      details: overdue.slice(0, 3).map((draft) => `${code(draft.id)} expires at ${utc(draft.expiresAt)}`),
      next: `Read with ${read}, then: ${code(`outbox approve ${id}`)} or ${code(`outbox discard ${id}`)}`,
      page: "/approvals",
      // The end of an id is random.
      members: overdue.map((draft) => Number.parseInt(draft.id.slice(-12), 16)),
    },
  ];
}
