import { coalesced, movingStates } from "@outbox/core";
import { getStates, type Sql } from "@outbox/db";

const pollMs = 25;

/** Holds `?wait=` requests. One query covers all of them, and needs no notification, so it also works behind a pooler. */
export class WaitingRoom {
  readonly #sql: Sql;
  readonly #waiters = new Set<{ id: string; release(): void }>();
  readonly #look: () => void = coalesced(async () => {
    const waiters = [...this.#waiters];
    if (waiters.length === 0) return;
    const rows = await getStates(
      this.#sql,
      waiters.map(({ id }) => id),
    ).catch(() => []);
    const settled = new Set(rows.filter(({ state }) => !movingStates.includes(state)).map(({ id }) => id));
    for (const waiter of waiters) if (settled.has(waiter.id)) waiter.release();
    this.#look();
  }, pollMs);

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** Resolves when the message stops moving, the time is up, or the caller has gone. */
  wait(id: string, ms: number, onCallerGone: (listener: () => void) => void): Promise<void> {
    return new Promise((resolve) => {
      const release = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(waiter);
        resolve();
      };
      const waiter = { id, release };
      const timer = setTimeout(release, ms);
      onCallerGone(release);
      this.#waiters.add(waiter);
      this.#look();
    });
  }

  releaseAll(): void {
    for (const waiter of this.#waiters) waiter.release();
  }
}
