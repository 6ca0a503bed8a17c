export interface GroupCommitOptions<Item, Result> {
  /** Writes the items in one commit, and answers each in order. */
  write(items: Item[]): Promise<Result[]>;
  /** How many of the waiting items, counted from the oldest, may go together. */
  fit(waiting: readonly Item[]): number;
}

/**
 * Lets concurrent callers share commits: whatever arrives during one write goes in the next.
 * A lone caller waits for nobody, and items are written in the order of their arrival.
 */
export class GroupCommit<Item, Result> {
  readonly #options: GroupCommitOptions<Item, Result>;
  readonly #items: Item[] = [];
  readonly #callers: { resolve(result: Result): void; reject(error: unknown): void }[] = [];
  #writing = false;

  constructor(options: GroupCommitOptions<Item, Result>) {
    this.#options = options;
  }

  add(item: Item): Promise<Result> {
    this.#items.push(item);
    if (!this.#writing) {
      this.#writing = true;
      // Waiting for the end of this turn of the event loop gathers every socket that is ready in it.
      setImmediate(() => this.#writeAll());
    }
    return new Promise((resolve, reject) => this.#callers.push({ resolve, reject }));
  }

  async #writeAll(): Promise<void> {
    while (this.#items.length > 0) {
      const count = Math.max(1, this.#options.fit(this.#items));
      const callers = this.#callers.splice(0, count);
      try {
        const results = await this.#options.write(this.#items.splice(0, count));
        for (const [index, caller] of callers.entries()) caller.resolve(results[index] as Result);
      } catch (error) {
        for (const caller of callers) caller.reject(error);
      }
    }
    this.#writing = false;
  }
}
