import {
  type Audit,
  type Decision,
  formatDuration,
  type JournalEntry,
  type Question,
  type Run,
  type RunStatus,
  type Task,
} from "@outbox/core";
import { auditSummary } from "@outbox/core/audit";
import { count } from "@outbox/core/health";
import {
  describeDecision,
  describeEntry,
  describeGhost,
  runFields,
  runNotes,
  runSummary,
  taskName,
} from "@outbox/core/ledger";
import { dim, heading, indent, type Line, type Styled, shortTime, table } from "./print.ts";

function styled(status: RunStatus): Styled {
  const isCalm = status === "complete" || status === "running";
  return { text: status, style: isCalm ? "green" : status === "partial" || status === "unverified" ? "yellow" : "red" };
}

export function runListLines(runs: Run[]): Line[] {
  if (runs.length === 0) return ["There are no such runs. To make one: outbox run TASK -- COMMAND"];
  return table([
    ["ID", "TASK", "STATUS", "STARTED", "TOOK", "NOTES"].map(dim),
    ...runs.map((run) => [
      run.id,
      taskName({ agent: run.producer.agent, name: run.task }),
      styled(run.status),
      shortTime(run.startedAt),
      run.finishedAt ? formatDuration(Date.parse(run.finishedAt) - Date.parse(run.startedAt)) : "",
      runNotes(run),
    ]),
  ]);
}

export function runLines(run: Run, entries: JournalEntry[]): Line[] {
  const fields = Object.entries({
    Started: [shortTime(run.startedAt)],
    Finished: run.finishedAt ? [shortTime(run.finishedAt)] : [],
    ...runFields(run),
  });
  const section = (title: string, lines: Line[]): Line[] =>
    lines.length > 0 ? ["", heading(title), ...indent(lines)] : [];
  return [
    ...runSummary(run),
    "",
    ...indent(
      table(fields.flatMap(([label, lines]) => lines.map((line, index) => [dim(index === 0 ? label : ""), line]))),
    ),
    ...section("Journal, newest first", entryLines(entries)),
    ...section("The end of its output", run.tail ? run.tail.trimEnd().split(/\r?\n/) : []),
  ];
}

export function verifiedLines(runs: Run[]): Line[] {
  const ghosts = runs.flatMap(({ id, task, ghosts }) =>
    ghosts.map((ghost): Line => [styled("ghost"), ` in run ${id} of ${task}: ${describeGhost(ghost)}`]),
  );
  const files = runs.flatMap((run) => run.files).length;
  return [
    ...ghosts,
    `Checked ${count(runs.length, "run")} and ${count(files, "file")} from this machine: ${count(ghosts.length, "ghost")}.`,
  ];
}

export function taskLines(tasks: Task[]): Line[] {
  if (tasks.length === 0) return ["There are no tasks. The first run of one adds it: outbox run TASK -- COMMAND"];
  return table([
    ["TASK", "STATUS", "LAST RUN", "SETTINGS"].map(dim),
    ...tasks.map((task): (string | Styled)[] => [
      taskName(task),
      task.haltedAt ? { text: "halted", style: "red" } : task.latest ? styled(task.latest.status) : "new",
      task.latest ? shortTime(task.latest.at) : "",
      [
        task.requireReceipt && "requires receipts",
        task.oftenIdle && "often idle",
        task.haltAfter && `halts after ${task.haltAfter}`,
      ]
        .filter(Boolean)
        .join(", "),
    ]),
  ]);
}

export function questionLines(questions: Question[]): Line[] {
  if (questions.length === 0) return ["There are no questions."];
  return questions.flatMap(({ id, agent, askedAt, question, answer, answeredBy }) => [
    [heading(`${id}  `), dim(`${agent}, ${shortTime(askedAt)}  `), question],
    answer ? `   ${answeredBy}: ${answer}` : dim(`   To answer: outbox run answer ${id} "ANSWER"`),
  ]);
}

export function decisionLines(decisions: Decision[]): Line[] {
  if (decisions.length === 0) return ["No decision is locked."];
  return table(
    decisions.map((decision) => {
      const { id, lockedAt, lifted } = decision;
      const text = describeDecision(decision);
      return [
        String(id),
        dim(shortTime(lockedAt)),
        lifted ? dim(`Lifted by ${lifted.by} at ${shortTime(lifted.at)}: ${text}`) : text,
      ];
    }),
  );
}

export function entryLines(entries: JournalEntry[]): Line[] {
  return table(
    entries.map((entry) => [
      dim(shortTime(entry.at)),
      entry.author,
      entry.project,
      entry.verdict === "deny" ? { text: `DENIED ${describeEntry(entry)}`, style: "red" } : describeEntry(entry),
    ]),
  );
}

export function auditLines(audit: Audit): Line[] {
  const { findings } = audit;
  return [
    heading(`Audit: ${count(findings.length, "finding")}`),
    auditSummary(audit),
    ...findings.flatMap(({ title, details, next }): Line[] => [
      "",
      { text: title, style: "yellow" },
      ...indent([...details, next]),
    ]),
  ];
}
