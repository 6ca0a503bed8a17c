/** A body is held about four times over while it is read, parsed, rendered and written. */
const mostBytes = 32 * 2 ** 20;

/** Bounds how much of large mail one account's senders hold at once. They are served in the order in which they ask. */
export class BodyBudget {
  readonly #waiting: { bytes: number; start(): void }[] = [];
  #inUse = 0;

  async during<Result>(bytes: number, work: () => Promise<Result>): Promise<Result> {
    await new Promise<void>((start) => {
      this.#waiting.push({ bytes, start });
      this.#serve();
    });
    try {
      return await work();
    } finally {
      this.#inUse -= bytes;
      this.#serve();
    }
  }

  #serve(): void {
    for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
      if (this.#inUse > 0 && this.#inUse + next.bytes > mostBytes) return;
      this.#waiting.shift();
      this.#inUse += next.bytes;
      next.start();
    }
  }
}
