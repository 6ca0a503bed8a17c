import { randomUUID } from "node:crypto";
import { type Ledger, OutboxError, OutboxUnreachable } from "@outbox/client";
import { describeError, type Run, type RunClaim, type RunEnding } from "@outbox/core";
import { apiClient } from "../api-client.ts";
import type { Context } from "../context.ts";
import { printError } from "../output/print.ts";

/** The ledger's side of work that is done whether or not the ledger can be reached. */
export class Recording {
  readonly id = randomUUID();
  /** As last heard. */
  run?: Run;
  readonly #claim: RunClaim;
  readonly #hasty: Ledger;
  readonly #patient: Ledger;
  readonly #began = performance.now();

  constructor(context: Context, claim: RunClaim) {
    const outbox = apiClient(context, "agent").with({ timeoutMs: 5000, onRetry: undefined });
    this.#hasty = outbox.with({ retryForMs: 0 }).ledger;
    this.#patient = outbox.with({ retryForMs: 10_000 }).ledger;
    this.#claim = { ...claim, id: this.id };
  }

  /** Throws only if the task is halted, or the command line is wrong. */
  async start(): Promise<void> {
    try {
      this.run = await this.#hasty.start(this.#claim);
    } catch (error) {
      if (error instanceof OutboxError && ["halted", "invalid"].includes(error.code)) throw error;
      printError(`outbox: ${describeError(error)} The work goes ahead.`);
    }
  }

  /** Reads the run again, or makes the claim that could not be made before. */
  async refresh(): Promise<void> {
    this.run = await (this.run ? this.#hasty.run(this.id) : this.#claimLate()).catch(() => this.run);
  }

  async finish(ending: RunEnding): Promise<Run | undefined> {
    try {
      this.run ??= await this.#claimLate();
      return await this.#patient.finish(this.id, ending);
    } catch (error) {
      if (!(error instanceof OutboxError || error instanceof OutboxUnreachable)) throw error;
      printError(`outbox: the end of the run could not be recorded. ${error.message}`);
      return undefined;
    }
  }

  #claimLate(): Promise<Run> {
    return this.#hasty.start({ ...this.#claim, resume: false, elapsedMs: Math.ceil(performance.now() - this.#began) });
  }
}
