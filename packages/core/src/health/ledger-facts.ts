import type { Ghost, JournalEntry, Question, RunStatus } from "../ledger/types.ts";

export interface LedgerFacts {
  taskCount: number;
  /** Only the probes, and the tasks that may be in trouble. */
  tasks: TaskFacts[];
  /** Unanswered, oldest first. */
  questions: Question[];
  /** The latest of the last day, newest first. */
  denials: JournalEntry[];
  /** Of the last day, for each locked decision. Newest first. */
  refusals: { subject: string; times: string[]; last: { by: string; target: string } }[];
  /** Of the last week, newest first. */
  changes: { subject: string; lockedAt: string; lockedBy: string; liftedAt: string | null; liftedBy: string | null }[];
}

export interface TaskFacts {
  name: string;
  agent: string;
  isProbe: boolean;
  haltedAt: string | null;
  haltAfter: number;
  idleStreak: number;
  latest: {
    id: string;
    status: RunStatus;
    why: string | null;
    finishedAt: string;
    issues: string[];
    evidence: string | null;
  } | null;
  /** Its latest run did, and no operator has cleared it since. */
  wentWrong: boolean;
  /** The latest, newest first. Only the first has `lines`. */
  overdue: { id: string; number: number; startedAt: string; deadline: string; lines: { at: string; text: string }[] }[];
  ghosts: { id: string; number: number; finishedAt: string; ghosts: Ghost[] }[];
}
