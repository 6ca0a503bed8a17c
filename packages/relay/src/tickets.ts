import { describeError, type Secret, withDeadline } from "@outbox/core";
import { type NextDue, nodePostgresConfig, queueSchema } from "@outbox/db";
import { type BackendFactory, createPostgresBackend, type Job, Queue, type QueueOptions, Worker } from "bullmq";
import { Redis } from "ioredis";
import type { RelayContext } from "./context.ts";
import { ignoreUnheardDriverErrors } from "./queue-driver.ts";

export interface TicketHandlers {
  /** Uses one of the account's connections, and resolves when it has been closed. */
  use(ticket: string): Promise<void>;
  /** Something may be due, or a ticket has become free. */
  wake(): void;
  /** BullMQ may have given these tickets, or all, to another relay. */
  lost(tickets?: string[]): void;
}

const deadlineMs = 5000;

/**
 * An account's BullMQ queue. A job is a ticket to use one connection, and carries no message. Tickets have fixed
 * ids, and BullMQ ignores an id that it already holds, so the fleet never has more of them than the account's cap.
 */
export class Tickets {
  readonly #queue: Queue;
  readonly #worker: Worker;
  readonly #redis?: Redis;
  readonly #count: number;
  /** BullMQ remembers a failed first connection for good, so an instance with one must be replaced. */
  broken = false;

  constructor(context: RelayContext, databaseUrl: Secret, name: string, count: number, handlers: TicketHandlers) {
    const { settings, installation, log } = context;
    const onError = (error: unknown): void => log.debug({ queue: name, error: describeError(error) }, "queue error");
    this.#count = count;

    if (settings.redisUrl) {
      this.#redis = new Redis(settings.redisUrl.reveal(), {
        maxRetriesPerRequest: null,
        retryStrategy: (attempt) => Math.min(50 * attempt, 1000),
        // Longer than any blocking read of BullMQ's.
        socketTimeout: 15_000,
      });
      // Redis may come back empty, and issue our tickets again.
      this.#redis.on("error", onError).on("close", () => handlers.lost());
    } else {
      ignoreUnheardDriverErrors();
    }
    const options = (
      this.#redis
        ? { connection: this.#redis, prefix: `outbox:${installation.id}` }
        : {
            connection: {
              ...nodePostgresConfig(databaseUrl),
              schema: queueSchema,
              application_name: "outbox queue",
              max: 1,
              connectionTimeoutMillis: deadlineMs,
              query_timeout: deadlineMs,
              idleTimeoutMillis: 0,
            },
          }
    ) as QueueOptions;
    const backend = (this.#redis ? undefined : createPostgresBackend) as BackendFactory | undefined;

    this.#queue = new Queue(
      name,
      {
        ...options,
        defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
        streams: { events: { maxLen: 100 } },
      },
      backend as never,
    );
    this.#worker = new Worker(
      name,
      async (job: Job) => (job.name === "connection" ? handlers.use(job.id as string) : undefined),
      {
        ...options,
        // One more, so that a wake-up is never stuck behind connections.
        concurrency: count + 1,
        // A dead relay's tickets are free again after the lock and two stall checks, which fit inside the lease.
        lockDuration: Math.ceil(settings.leaseMs / 2),
        lockRenewTime: Math.ceil(settings.leaseMs / 6),
        stalledInterval: Math.ceil(settings.leaseMs / 4),
        runRetryDelay: 500,
        // After a failed first connection its loop would spin on the remembered error, and starve every timer.
        autorun: false,
      },
      backend as never,
    );
    this.#queue.on("error", onError);
    this.#worker.on("error", onError).on("completed", handlers.wake).on("failed", handlers.wake);
    this.#worker.on("lockRenewalFailed", handlers.lost);
    Promise.all([this.#queue.waitUntilReady(), this.#worker.waitUntilReady()])
      .then(() => this.#worker.run())
      .catch(() => {
        this.broken = true;
      });
  }

  /** Makes sure that all the account's tickets exist. */
  issue(): Promise<void> {
    return this.#call(async () => {
      if ((await this.#queue.getJobCountByTypes("active", "waiting")) >= this.#count) return;
      // Not `addBulk`: on Postgres it creates a sequence and temporary tables, which the relay's role may not.
      const ids = Array.from({ length: this.#count }, (_, index) => `connection-${index}`);
      await Promise.all(ids.map((jobId) => this.#queue.add("connection", {}, { jobId })));
    });
  }

  /** Every relay derives the same id from the due time, so the fleet sets one wake-up. */
  async wakeAt({ at, inMs }: NextDue): Promise<void> {
    await this.#call(() => this.#queue.add("wake", {}, { jobId: `wake-${at.getTime()}`, delay: Math.ceil(inMs) }));
  }

  /** Rejects unless BullMQ answers and the worker is running. */
  async check(): Promise<void> {
    await this.#call(async () => {
      await this.#worker.waitUntilReady();
      await this.#queue.isPaused();
    });
    if (!this.#worker.isRunning()) {
      this.broken = true;
      throw new Error("The queue's worker has stopped.");
    }
  }

  /** Takes no more tickets, and resolves once those in use have been returned. */
  async stopWorking(): Promise<void> {
    await this.#worker.close();
  }

  async close(): Promise<void> {
    const closing = Promise.allSettled([this.#worker.close(true), this.#queue.close()]);
    await withDeadline(closing, 1000, "BullMQ").catch(() => {});
    this.#redis?.disconnect();
  }

  #call<Value>(command: () => Promise<Value>): Promise<Value> {
    // ioredis would keep the command until Redis is back, and an outage would pile them up.
    if (this.#redis?.status === "reconnecting") return Promise.reject(new Error("Redis is unreachable."));
    return withDeadline(command(), deadlineMs, this.#redis ? "Redis" : "BullMQ");
  }
}
