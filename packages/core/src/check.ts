import type { State } from "./message.ts";

export type Health = "ok" | "failing" | "unknown";

/** One finding about the system. Text from outside appears only between backticks, with recipients masked. */
export interface Check {
  /** The same for as long as it is about the same thing. It starts with the kind, as in `relay:NAME`. */
  id: string;
  status: Health;
  title: string;
  expected?: string;
  found?: string;
  since?: string;
  details?: string[];
  /** What to do, ending in a command. */
  next?: string;
  /** It counts against health but raises no alarm: it is too young, or a symptom of something that does. */
  quiet?: boolean;
  /** One number for each thing that the check covers. A new one is news, whatever was said of the others. */
  members?: number[];
}

export interface Status {
  health: Health;
  counts: Record<State, number>;
  checks: Check[];
  sandbox?: true;
}

/** UNKNOWN is never healthy. */
export function verdict(checks: Check[]): Health {
  return (["failing", "unknown"] as const).find((health) => checks.some(({ status }) => status === health)) ?? "ok";
}
