import { describeError, type Log } from "@outbox/core";
import { type Attempt, type Claim, GroupCommit, type Mark, type Report, recordProgress, type Sql } from "@outbox/db";
import pRetry from "p-retry";

type Entry = { report: Report } | { mark: Mark };

/** An outcome waits this long for a mark to share its commit. Written at once, it would make that mark wait. */
const lingerMs = 2;

/**
 * A relay's marks and outcomes, committed in the order in which they happened. A sender need not wait for its
 * outcome to be written: its next mark cannot commit any earlier, so a crash leaves one message per link in doubt.
 */
export class Journal {
  readonly #log: Log;
  readonly #commits: GroupCommit<Entry, boolean>;
  /** Claims whose outcome is not yet committed, and whose leases must be kept alive. */
  readonly #held = new Set<Claim>();
  readonly #unwritten: { claim: Claim; report: Report }[] = [];
  #linger?: NodeJS.Timeout;
  #lastWrite: Promise<unknown> = Promise.resolve();
  /** The latest error of each write that is being repeated. */
  readonly #failures = new Map<unknown, Error>();

  constructor(sql: Sql, actor: string, log: Log) {
    this.#log = log;
    this.#commits = new GroupCommit({
      fit: untilRepeatedMessage,
      write: async (entries) => {
        const reports = entries.flatMap((entry) => ("report" in entry ? entry.report : []));
        const marks = entries.flatMap((entry) => ("mark" in entry ? entry.mark : []));
        const granted = await this.persist(() => recordProgress(sql, reports, marks, actor));
        return entries.map((entry) => "mark" in entry && granted.has(entry.mark));
      },
    });
  }

  hold(claim: Claim): void {
    this.#held.add(claim);
  }

  held(): Attempt[] {
    return [...this.#held];
  }

  mark({ id, attempt }: Claim, recipients: number): Promise<boolean> {
    this.#writeReports();
    return this.#commits.add({ mark: { id, attempt, recipients } });
  }

  report(claim: Claim, report: Report): void {
    if (this.#unwritten.push({ claim, report }) === 1) this.#linger = setTimeout(() => this.#writeReports(), lingerMs);
  }

  /** Resolves once every outcome reported so far is committed. */
  async flush(): Promise<void> {
    this.#writeReports();
    await this.#lastWrite;
  }

  /** Throws while a write keeps failing, since nothing can be sent meanwhile. */
  check(): void {
    for (const error of this.#failures.values()) throw error;
  }

  /** Repeats an idempotent write for as long as the database is away. A receipt is never dropped. */
  persist<Value>(write: () => Promise<Value>): Promise<Value> {
    return pRetry(write, {
      retries: Number.POSITIVE_INFINITY,
      minTimeout: 50,
      maxTimeout: 1000,
      onFailedAttempt: ({ error, attemptNumber }) => {
        this.#failures.set(write, error);
        if (attemptNumber % 30 === 1) this.#log.warn({ error: describeError(error) }, "cannot record progress yet");
      },
    }).finally(() => this.#failures.delete(write));
  }

  #writeReports(): void {
    clearTimeout(this.#linger);
    for (const { claim, report } of this.#unwritten.splice(0)) {
      this.#lastWrite = this.#commits.add({ report }).then(() => this.#held.delete(claim));
    }
  }
}

/** One statement can change a row only once. */
function untilRepeatedMessage(entries: readonly Entry[]): number {
  const seen = new Set<string>();
  for (const entry of entries) {
    const { id } = "mark" in entry ? entry.mark : entry.report;
    if (seen.has(id)) break;
    seen.add(id);
  }
  return seen.size;
}
