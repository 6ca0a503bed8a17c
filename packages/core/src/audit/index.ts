// The Monday audit: what raised no alarm, or was left lying after one.
import type { Facts } from "../health/facts.ts";
import { ageMs } from "../health/facts.ts";
import { type Figures, judge } from "../health/status.ts";
import { code, count, quote, utc } from "../health/wording.ts";
import type { Audit, JournalEntry } from "../ledger/types.ts";
import { taskName } from "../ledger/wording.ts";

type Tally =
  | "runs"
  | "unresolved"
  | "unverified"
  | "ghosts"
  | "failed"
  | "uncertain"
  | "overBudget"
  | "startedOver"
  | "receipts"
  | "failedAssertions";
type TaskTally = Record<Tally, number> & { name: string; agent: string; hasBudget: boolean; isProbe: boolean };

export interface AuditFacts {
  since: string;
  tasks: TaskTally[];
  /** Each of these lists ends at 100. */
  uncertain: JournalEntry[];
  denied: JournalEntry[];
  retried: { id: string; tries: number; state: string }[];
}

type Finding = Audit["findings"][number];

const mostDetails = 5;
const hourMs = 3_600_000;
/** Real checks fail now and then. None in this many receipts suggests that nothing is being checked. */
const receiptsToSuspect = 30;
const highShare = 0.1;

export function audit(own: AuditFacts, facts: Facts, figures: Figures): Audit {
  const jobs = own.tasks.filter(({ isProbe }) => !isProbe);
  const assertions = { receipts: sum(jobs, "receipts"), failed: sum(jobs, "failedAssertions") };
  const findings = [
    ...leftovers(facts, figures),
    ...retries(own),
    ...runFindings(own.tasks),
    ...entries(own),
    ...questions(facts),
    ...budgets(jobs),
    ...share(jobs, assertions),
  ];
  return { since: own.since, runs: sum(own.tasks, "runs"), assertions, findings };
}

export function auditSummary({ since, runs, assertions: { receipts, failed } }: Audit): string {
  return `${count(runs, "run")} read since ${utc(since)}. Failed assertions: ${failed} in the latest ${count(receipts, "receipt")}${receipts > 0 ? ` (${percent(failed, receipts)})` : ""}.`;
}

function sum(tasks: TaskTally[], tally: Tally): number {
  return tasks.reduce((total, task) => total + task[tally], 0);
}

function percent(part: number, whole: number): string {
  return `${Number(((100 * part) / whole).toFixed(1))}%`;
}

/** Nothing, if there are no details. */
function finding(id: string, title: string, details: string[], next: string): Finding[] {
  const more = details.length > mostDetails ? [`and ${details.length - mostDetails} more`] : [];
  return details.length > 0 ? [{ id, title, details: [...details.slice(0, mostDetails), ...more], next }] : [];
}

function leftovers(facts: Facts, figures: Figures): Finding[] {
  const { review, oldestWaiting: oldest } = judge(facts, figures);
  const undecided = Object.entries(review).flatMap(([state, total]) => (total > 0 ? [count(total, state, state)] : []));
  const stale =
    oldest && ageMs(facts, oldest.since) > hourMs ? [`${code(oldest.id)} has been due since ${utc(oldest.since)}`] : [];
  return [
    ...finding("leftovers", "Messages are left for an operator", undecided, `Decide on them: ${code("outbox review")}`),
    ...finding(
      "waiting",
      "Messages have waited for over an hour",
      stale,
      `See what holds them up: ${code("outbox status")}`,
    ),
  ];
}

function retries({ retried }: AuditFacts): Finding[] {
  const details = retried.map(({ id, tries, state }) => `${code(id)}: ${tries} tries, ${state}`);
  return finding(
    "retries",
    "Messages were retried again and again",
    details,
    `Read the replies: ${code(`outbox show ${retried[0]?.id}`)}`,
  );
}

/** The worst task comes first, and the command is about it. */
function byTask(
  tasks: TaskTally[],
  tally: Tally,
  id: string,
  title: string,
  advice: string,
  status?: string,
): Finding[] {
  const worst = tasks.filter((task) => task[tally] > 0).sort((a, b) => b[tally] - a[tally]);
  if (!worst[0]) return [];
  const details = worst.map((task) => `${code(taskName(task))}: ${count(task[tally], "run")}`);
  return finding(
    id,
    title,
    details,
    `${advice}: ${code(`outbox run list --task ${taskName(worst[0])}${status ? ` --status ${status}` : ""}`)}`,
  );
}

function runFindings(tasks: TaskTally[]): Finding[] {
  const failing = tasks.filter(({ failed }) => failed >= 3);
  return [
    ...byTask(failing, "failed", "failures", "Tasks failed again and again", "Read why", "failed"),
    ...byTask(tasks, "unresolved", "unresolved", "Runs were never resolved", "Find what ends them"),
    ...byTask(tasks, "ghosts", "ghosts", "Runs claimed work that is not there", "See what is missing", "ghost"),
    ...byTask(
      tasks,
      "unverified",
      "unverified",
      "Runs are unverified",
      "Have them print a receipt with evidence",
      "unverified",
    ),
    ...byTask(tasks, "uncertain", "uncertain-runs", "Receipts are uncertain", "Check what they doubt"),
    ...byTask(
      tasks,
      "startedOver",
      "started-over",
      "Interrupted runs were started over, not resumed",
      "Give the job --resume, or have it read its brief",
    ),
  ];
}

function entries({ uncertain, denied }: AuditFacts): Finding[] {
  const next = `Read them: ${code("outbox log --flagged")}`;
  const describe = ({ project, text, call }: JournalEntry): string =>
    `${code(project)}: ${quote(text ?? `${call?.action} with ${call?.tool}`)}`;
  return [
    ...finding("uncertain-lines", "Journal lines are uncertain", uncertain.map(describe), next),
    ...finding("denied", "Outside content asked for actions", denied.map(describe), next),
  ];
}

function questions({ ledger }: Facts): Finding[] {
  const details = ledger.questions.map(({ id, agent, question }) => `${id}, from ${code(agent)}: ${quote(question)}`);
  return finding(
    "escalations",
    "Escalations are unanswered",
    details,
    `Answer each: ${code(`outbox run answer ${ledger.questions[0]?.id} "ANSWER"`)}`,
  );
}

function budgets(jobs: TaskTally[]): Finding[] {
  const unlimited = jobs.filter(({ hasBudget }) => !hasBudget);
  const example = code(`outbox run ${unlimited[0]?.name} --max-time 20m -- COMMAND`);
  return [
    ...finding(
      "no-budget",
      "Tasks have no budget",
      unlimited.map((task) => code(taskName(task))),
      `Set a limit: ${example}`,
    ),
    ...byTask(jobs, "overBudget", "budgets-hit", "Budgets were hit", "Split the work, or raise the limit"),
  ];
}

function share(jobs: TaskTally[], { receipts, failed }: Audit["assertions"]): Finding[] {
  if (failed === 0) {
    const details =
      receipts >= receiptsToSuspect
        ? [`None of the latest ${count(receipts, "receipt")} has one. Are the jobs checking anything?`]
        : [];
    return finding(
      "no-assertions",
      "No assertion ever fails, which is suspect",
      details,
      `Break one job's input on purpose, then look for it: ${code("outbox run list --status assertion_failed")}`,
    );
  }
  const often = jobs.filter((task) => task.failedAssertions >= highShare * task.receipts);
  return byTask(
    often,
    "failedAssertions",
    "assertions",
    `Assertions often fail (${percent(failed, receipts)} of all receipts)`,
    "Read which",
    "assertion_failed",
  );
}
