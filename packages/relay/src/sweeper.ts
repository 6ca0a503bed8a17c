import { coalesced, describeError, SetupError } from "@outbox/core";
import { expireMessages, type RelayRecord, recordRelay, recoverLeases, renewLeases, requireSchema } from "@outbox/db";
import type { AccountRunner } from "./account-runner.ts";
import type { RelayContext } from "./context.ts";

/** A short lease speeds up the heartbeat too, but not so far that a busy moment looks like a death. */
export function heartbeatPeriod(leaseMs: number): number {
  return Math.min(5000, Math.max(2000, leaseMs / 3));
}

/**
 * The relay's plain timer, which depends on nothing that can be lost. A sweep that completes against both
 * Postgres and BullMQ, while claims and receipts are being written, is the heartbeat: liveness is work done,
 * not a timer firing.
 */
export class Sweeper {
  readonly #context: RelayContext;
  readonly #record: RelayRecord;
  readonly #runners: AccountRunner[];
  readonly #onFatal: (error: SetupError) => void;
  readonly #failing = new Set<string>();
  readonly #everyMs: number;
  #timer?: NodeJS.Timeout;
  #renewedAt?: number;
  /** Set after an outage, until the recovery that follows it. */
  #recoverFrom?: number;
  #windingDown = false;

  constructor(
    context: RelayContext,
    record: RelayRecord,
    runners: AccountRunner[],
    onFatal: (error: SetupError) => void,
  ) {
    this.#context = context;
    this.#record = record;
    this.#runners = runners;
    this.#onFatal = onFatal;
    this.#everyMs = Math.min(record.periodMs / 2, context.settings.leaseMs / 3);
  }

  async start(): Promise<void> {
    await this.#sweepPostgres();
    await this.#attempt("BullMQ", () => this.#sweepQueues(), this.#context.pooled && !this.#context.settings.redisUrl);
    // The two halves run apart, so that a hung Redis cannot keep leases from being renewed.
    const sweepQueues = coalesced(async () => void (await this.#attempt("BullMQ", () => this.#sweepQueues())));
    const sweep = coalesced(async () => {
      if (await this.#attempt("Postgres", () => this.#sweepPostgres())) sweepQueues();
    });
    this.#timer = setInterval(sweep, this.#everyMs);
  }

  /** Goes on renewing the leases of the last sends, and nothing else. */
  windDown(): void {
    this.#windingDown = true;
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  async #sweepPostgres(): Promise<void> {
    const { sql, journal, settings, installation, actor, log } = this.#context;
    const renew = async (): Promise<void> => {
      const held = journal.held();
      if (held.length > 0) await renewLeases(sql, held, settings.leaseMs);
    };
    if (this.#windingDown) return renew();
    await requireSchema(sql, installation.sandbox);
    // Before recovery, or after an outage this relay would take its own sends for lost.
    await renew();
    const recovered = this.#mayRecover() ? await recoverLeases(sql, actor) : 0;
    if (recovered > 0) log.warn({ count: recovered }, "recovered messages whose lease ran out");
    const expired = await expireMessages(sql, actor);
    if (expired > 0) log.warn({ count: expired }, "messages expired");
  }

  /**
   * If this relay could not renew for a whole lease, neither perhaps could the others. They get a moment to do so,
   * or every outage would show their sends as unconfirmed, and raise a false alarm.
   */
  #mayRecover(): boolean {
    const now = performance.now();
    const gapMs = now - (this.#renewedAt ?? now);
    this.#renewedAt = now;
    if (gapMs + this.#everyMs > this.#context.settings.leaseMs) this.#recoverFrom ??= now + this.#record.periodMs;
    if (now < (this.#recoverFrom ?? now)) return false;
    this.#recoverFrom = undefined;
    return true;
  }

  async #sweepQueues(): Promise<void> {
    if (!this.#windingDown) await Promise.all(this.#runners.map((runner) => runner.sweep()));
    const sending = await this.#attempt("Sending", async () => {
      for (const part of [this.#context.journal, ...this.#runners]) part.check();
    });
    if (sending) await recordRelay(this.#context.sql, this.#record, "beat");
  }

  /** Logs only the change between working and failing, since an outage repeats every few seconds. */
  async #attempt(part: string, sweep: () => Promise<void>, blamePooler = false): Promise<boolean> {
    const { log } = this.#context;
    try {
      await sweep();
      if (this.#failing.delete(part)) log.info({}, `${part} is back`);
      return true;
    } catch (error) {
      if (blamePooler) throw poolerError(error);
      if (error instanceof SetupError) this.#onFatal(error);
      if (!this.#failing.has(part)) log.error({ error: describeError(error) }, `the sweep failed at ${part}`);
      this.#failing.add(part);
      return false;
    }
  }
}

function poolerError(cause: unknown): SetupError {
  return new SetupError(
    "DATABASE_URL leads to a connection pooler, and BullMQ's Postgres backend needs LISTEN and a search path of its own " +
      `(${describeError(cause)}). Set REDIS_URL, or give the relay a DATABASE_URL that goes straight to Postgres.`,
    { cause },
  );
}
