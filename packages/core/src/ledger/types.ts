import type { State } from "../message.ts";

export const receiptStatuses = ["complete", "partial", "assertion_failed", "failed"] as const;
export type ReceiptStatus = (typeof receiptStatuses)[number];

/** `abandoned` never reported, and has been closed. A `ghost` claims a file or message that is not there. */
export const runStatuses = ["running", "overdue", ...receiptStatuses, "unverified", "ghost", "abandoned"] as const;
export type RunStatus = (typeof runStatuses)[number];

export const budgets = ["steps", "cost", "time"] as const;
export type Budget = (typeof budgets)[number];

/** What a run says of itself. */
export interface RunReceipt {
  /** Null if it said only that an assertion failed, or gave a status that is none of these. */
  status: ReceiptStatus | null;
  task?: string;
  outputs: string[];
  evidence: string[];
  assertions: string[];
  failedAssertions: string[];
  counts: Record<string, number>;
  issues: string[];
  /** Its evidence or issues express doubt. */
  uncertain?: boolean;
}

export interface ClaimedFile {
  path: string;
  state: "present" | "missing" | "empty";
}

export interface Ghost {
  kind: "file" | "message";
  /** A path, a message's id, or a recipient. */
  claim: string;
  state: "missing" | "empty" | State;
}

export interface Run {
  id: string;
  number: number;
  task: string;
  status: RunStatus;
  /** Why it is not simply complete. */
  why: string | null;
  trigger: string | null;
  producer: { agent: string; job: string | null; commit: string | null; host: string | null };
  startedAt: string;
  deadline: string;
  finishedAt: string | null;
  steps: number;
  cost: number;
  budget: { steps: number | null; cost: number | null; timeMs: number | null };
  /** The limit that it has passed. A running run must then stop. */
  stop: Budget | null;
  checkpoint: string | null;
  handoff: string | null;
  /** The interrupted run before it. */
  previous: { id: string; checkpoint: string | null; handoff: string | null } | null;
  resumed: boolean;
  startedOver: boolean;
  exitCode: number | null;
  receipt: RunReceipt | null;
  /** The end of its output, if it went wrong. */
  tail: string | null;
  files: ClaimedFile[];
  ghosts: Ghost[];
}

/** What is left out stays as it is. */
export interface TaskSettings {
  requireReceipt?: boolean;
  oftenIdle?: boolean;
  /** Failures in a row. 0 is never. */
  haltAfter?: number;
}

export interface Task extends Required<TaskSettings> {
  name: string;
  agent: string;
  haltedAt: string | null;
  latest: { id: string; status: RunStatus; at: string } | null;
}

/** Durations have a unit, as in `30m`. */
export interface RunClaim extends TaskSettings {
  task: string;
  /** A claim with the same id is the same run. */
  id?: string;
  trigger?: string;
  job?: string;
  commit?: string;
  host?: string;
  /** When it counts as overdue. */
  timeout?: string;
  maxSteps?: number;
  maxCost?: number;
  maxTime?: string;
  /** Takes up the checkpoint of the run before, if that was interrupted. */
  resume?: boolean;
  /** For a claim that is made late: how long the run has been going. */
  elapsedMs?: number;
  /** These register the task's monitor. */
  every?: string;
  cron?: string;
  tz?: string;
  grace?: string;
}

/** Steps and cost are added to what the run has used. */
export interface RunProgress {
  steps?: number;
  cost?: number;
  checkpoint?: string;
  resume?: boolean;
}

export interface RunEnding extends Partial<Omit<RunReceipt, "uncertain">> {
  exitCode?: number;
  /** Totals, if they were not reported step by step. */
  steps?: number;
  cost?: number;
  handoff?: string;
  /** The limit at which it was cut off. */
  stoppedBy?: Budget;
  tail?: string;
  files?: ClaimedFile[];
}

export interface RunFilter {
  task?: string;
  agent?: string;
  status?: RunStatus;
  /** A run's number, to read on from. */
  before?: number;
  limit?: number;
}

export interface Question {
  id: number;
  agent: string;
  run: string | null;
  task: string | null;
  question: string;
  askedAt: string;
  answer: string | null;
  answeredBy: string | null;
  answeredAt: string | null;
}

export interface NewDecision {
  subject: string;
  reason: string;
  /** Actions and paths, as globs. With neither these nor kinds, the subject itself is forbidden. */
  forbids?: string[];
  /** Kinds of message. Only an operator may give them. */
  kinds?: string[];
  reconsider?: string;
  tombstone?: boolean;
}

export interface Decision extends Required<Omit<NewDecision, "reconsider">> {
  id: number;
  reconsider: string | null;
  lockedBy: string;
  lockedAt: string;
  refusals: number;
  lifted: { by: string; at: string; note: string | null } | null;
}

export interface DecisionCheck {
  target: string;
  allowed: boolean;
  /** Those that forbid it. */
  decisions: Decision[];
}

export interface OnceAnswer {
  key: string;
  granted: boolean;
  takenBy: string;
  takenAt: string;
  reopensAt: string;
}

export const toolActions = ["read", "write", "exec", "deploy"] as const;
export const instructionSources = ["system", "user", "external"] as const;

export interface ToolCall {
  tool: string;
  action: (typeof toolActions)[number];
  /** Who asked for it. `external` is a mail, a web page, or any other content from outside. */
  source: (typeof instructionSources)[number];
  input?: unknown;
  output?: unknown;
}

/** A ship-log line, or a tool call. */
export type NewEntry = { project?: string; run?: string } & ({ text: string } | ToolCall);

export interface JournalEntry {
  id: number;
  at: string;
  author: string;
  project: string;
  run: string | null;
  text: string | null;
  uncertain: boolean;
  call: (ToolCall & { input?: string; output?: string }) | null;
  verdict: "allow" | "deny";
}

export interface JournalFilter {
  project?: string;
  run?: string;
  /** Only what is uncertain or was denied. */
  flagged?: boolean;
  before?: number;
  limit?: number;
}

/** What an agent reads when it starts. */
export interface Brief {
  agent: string;
  decisions: Decision[];
  halted: string[];
  unfinished: Run[];
  /** The latest that are pending or have failed. */
  messages: { id: string; state: State; to: string; subject: string | null; reason: string | null }[];
  questions: Question[];
}

export interface Audit {
  since: string;
  runs: number;
  assertions: { receipts: number; failed: number };
  findings: { id: string; title: string; details: string[]; next: string }[];
}
