const defaultKeep = 1000;

/** What a stand-in has stored, oldest first. */
export class Received<Item> {
  readonly #kept: Item[] = [];
  readonly #listeners = new Set<(item: Item) => void>();
  readonly #keep: number;
  #count = 0;

  /** Keeps the newest `keep` items: `Infinity` for all of them, 0 for none. */
  constructor(keep: number = defaultKeep) {
    this.#keep = keep;
  }

  get all(): readonly Item[] {
    return this.#kept;
  }

  /** Counts every item, kept or not. */
  get count(): number {
    return this.#count;
  }

  add(item: Item): void {
    this.#count += 1;
    this.#kept.push(item);
    if (this.#kept.length > this.#keep) this.#kept.shift();
    for (const listener of this.#listeners) listener(item);
  }

  /** Calls the listener with each new item, before its sender is answered. Returns a function that unsubscribes. */
  on(listener: (item: Item) => void): () => void {
    this.#listeners.add(listener);
    return () => {
      this.#listeners.delete(listener);
    };
  }

  /** The first match among the kept items, or else among those still to come. */
  async waitFor(matches: (item: Item) => boolean): Promise<Item> {
    return this.#kept.find(matches) ?? this.#next(matches);
  }

  async waitForCount(count: number): Promise<void> {
    if (this.#count < count) await this.#next(() => this.#count >= count);
  }

  #next(matches: (item: Item) => boolean): Promise<Item> {
    return new Promise((resolve) => {
      const unsubscribe = this.on((item) => {
        if (!matches(item)) return;
        unsubscribe();
        resolve(item);
      });
    });
  }
}
