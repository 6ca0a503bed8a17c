// What agents ask, are refused, and are told by outside content.
import type { Check } from "../check.ts";
import { ageMs, type Facts } from "./facts.ts";
import { code, count, quote, utc } from "./wording.ts";

const dayMs = 86_400_000;
/** In a day, on one subject. */
const timesForLoop = 3;

export function questionChecks({ ledger }: Facts): Check[] {
  return ledger.questions.map(({ id, agent, task, run, question, askedAt }) => ({
    id: `question:${id}`,
    status: "failing",
    title: `Agent ${code(agent)} has a question${task ? ` about ${code(task)}` : ""}`,
    found: `${quote(question)}${run ? ` It was escalated by run ${code(run)}.` : ""}`,
    since: askedAt,
    next: `The agent reads your answer in its brief: ${code(`outbox run answer ${id} "ANSWER"`)}`,
    page: "/runs",
  }));
}

export function denialChecks({ ledger: { denials } }: Facts): Check[] {
  if (denials.length === 0) return [];
  return [
    {
      id: "denied",
      status: "failing",
      title: "Outside content asked for an action, which was denied",
      expected: "No mail, page or other external content asks an agent to write, exec or deploy.",
      found: 'The agent was answered "deny". It may have been given planted instructions.',
      since: denials.at(-1)?.at,
      // What was asked for is an outsider's text, and may hold secrets, so it stays in the journal.
      details: denials
        .slice(0, 5)
        .map(({ at, author, call }) => `${utc(at)} ${code(author)}: ${call?.action} with ${quote(call?.tool ?? "")}`),
      next: `Find what it had read, and check that it obeyed: ${code("outbox log --flagged")}. This stays open for a day, so then acknowledge it.`,
      page: "/journal?flagged=true",
      members: denials.map(({ id }) => id),
    },
  ];
}

export function loopChecks(facts: Facts): Check[] {
  const { refusals, changes } = facts.ledger;
  const locks = changes.filter(({ lockedAt }) => ageMs(facts, lockedAt) < dayMs);
  return [...new Set([...refusals, ...locks].map(({ subject }) => subject))].flatMap((subject): Check[] => {
    const [refused] = refusals.filter((one) => one.subject === subject && one.times.length >= timesForLoop);
    const locked = locks.filter((one) => one.subject === subject);
    if (!refused && locked.length < timesForLoop) return [];
    return [
      {
        id: `loop:${subject}`,
        status: "failing",
        title: `A loop is fighting itself over ${code(subject)}`,
        expected: `Fewer than ${timesForLoop} refusals, and fewer than ${timesForLoop} new decisions, on one subject in a day.`,
        found: refused
          ? `Its decision has refused at least ${count(refused.times.length, "attempt")}, the latest by ${code(refused.last.by)}: ${quote(refused.last.target)}`
          : `It was decided ${count(locked.length, "time")}, the latest by ${code(locked[0]?.lockedBy ?? "")}.`,
        since: refused?.times.at(-1) ?? locked.at(-1)?.lockedAt,
        next: `Correct the prompt or schedule that keeps coming back to it, or lift the decision: ${code("outbox decision list --all")}`,
        page: "/decisions",
      },
    ];
  });
}
