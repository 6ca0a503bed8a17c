/** `stuck` has a run that started and did not finish within the grace. */
export type MonitorStatus = "new" | "ok" | "running" | "late" | "stuck" | "failing";

export interface Monitor {
  slug: string;
  /** Null if it is the operators'. */
  agent: string | null;
  status: MonitorStatus;
  everyMs: number | null;
  cron: string | null;
  tz: string | null;
  graceMs: number;
  createdAt: string;
  /** The latest success or failure. */
  finishedAt: string | null;
  exitCode: number | null;
  failingSince: string | null;
  /** When the next run should report, and when it counts as late. */
  dueAt: string;
  deadline: string;
  /** Of the runs that have started and not finished. */
  oldestRun: { id: string | null; startedAt: string; deadline: string } | null;
}

export interface Ping {
  kind: "start" | "success" | "fail" | "log";
  runId: string | null;
  exitCode: number | null;
  body: string | null;
}

export interface MonitorDetail extends Monitor {
  /** Newest first. */
  pings: (Ping & { at: string; tookMs: number | null })[];
}

/** A monitor as a user describes it. Durations have a unit, as in `30m`. */
export interface MonitorRequest {
  slug: string;
  every?: string;
  cron?: string;
  tz?: string;
  grace?: string;
  /** An operator may add one for an agent. */
  agent?: string;
}
