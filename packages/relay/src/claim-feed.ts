import { coalesced } from "@outbox/core";
import { type Claim, claimMessages, nextDue } from "@outbox/db";
import type { RelayContext } from "./context.ts";
import { decide } from "./decide.ts";

/** Claims run this far ahead of the senders, which is also how long an urgent message can wait behind them. */
const lookAheadMs = 100;
const mostAhead = 256;
/** A claim that no sender has taken by then goes back, for another relay to send. */
const staleMs = 1000;

type Taker = (claim: Claim | undefined) => void;

/** Claims one account's due messages in batches, and deals them to this relay's senders. */
export class ClaimFeed {
  readonly #context: RelayContext;
  readonly #accountId: number;
  readonly #onBacklog: () => void;
  readonly #ready: Claim[] = [];
  /** The sender who came last is served first, so that a trickle keeps one connection warm and lets the rest close. */
  readonly #idle: Taker[] = [];
  readonly #recentTakes: number[] = [];
  readonly #refill: () => void = coalesced(() => {
    this.#claiming = this.#claim();
    return this.#claiming;
  });
  #claiming: Promise<void> = Promise.resolve();
  #mayBeDue = true;
  #dueTimer?: NodeJS.Timeout;
  #staleTimer?: NodeJS.Timeout;
  #closed = false;
  #failure?: unknown;

  constructor(context: RelayContext, accountId: number, onBacklog: () => void) {
    this.#context = context;
    this.#accountId = accountId;
    this.#onBacklog = onBacklog;
  }

  get hasIdleSender(): boolean {
    return this.#idle.length > 0;
  }

  wake(): void {
    this.#mayBeDue = true;
    this.#refill();
  }

  /** A claim that is here already. */
  poll(): Claim | undefined {
    const claim = this.#ready.shift();
    if (claim) {
      if (this.#recentTakes.push(performance.now()) > mostAhead) this.#recentTakes.shift();
      if (this.#ready.length <= this.#ahead() / 2) this.#refill();
    }
    return claim;
  }

  /** Waits for a claim until `signal` aborts. A `reluctant` sender gets one only if no other is idle. */
  wait(signal: AbortSignal, reluctant: boolean): Promise<Claim | undefined> {
    return new Promise((resolve) => {
      const leave = (): void => {
        this.#idle.splice(this.#idle.indexOf(take), 1);
        resolve(undefined);
      };
      const take: Taker = (claim) => {
        signal.removeEventListener("abort", leave);
        resolve(claim);
      };
      if (reluctant) this.#idle.unshift(take);
      else this.#idle.push(take);
      signal.addEventListener("abort", leave, { once: true });
      this.#refill();
    });
  }

  /** Throws, once, if the latest claim failed. */
  check(): void {
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure;
  }

  handBack(): void {
    const { journal, settings } = this.#context;
    for (const claim of this.#ready.splice(0)) journal.report(claim, decide(claim, { kind: "withheld" }, settings));
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#claiming;
    clearTimeout(this.#dueTimer);
    clearTimeout(this.#staleTimer);
    this.handBack();
  }

  /** As many as the senders took in the last moment. A slow provider therefore gets no claims ahead at all. */
  #ahead(): number {
    const since = performance.now() - lookAheadMs;
    while ((this.#recentTakes[0] ?? since) < since) this.#recentTakes.shift();
    return Math.max(0, this.#recentTakes.length - 1);
  }

  async #claim(): Promise<void> {
    const ahead = this.#ahead();
    const wanted = this.#idle.length + ahead - this.#ready.length;
    if (this.#closed || !this.#mayBeDue || wanted <= 0 || this.#ready.length > ahead / 2) return;
    const { sql, settings, actor } = this.#context;
    this.#mayBeDue = false;
    try {
      const claims = await claimMessages(sql, this.#accountId, wanted, settings.leaseMs, actor);
      this.#failure = undefined;
      this.#deal(claims);
      if (claims.length === wanted) {
        this.wake();
        this.#onBacklog();
      } else if (!this.#mayBeDue) {
        const next = await nextDue(sql, this.#accountId);
        // A row that is due and was not claimed is locked or expired, and asking again at once would spin.
        if (next) this.#wakeIn(Math.max(next.inMs, claims.length > 0 ? 0 : 25));
      }
    } catch (error) {
      this.#failure = error;
      this.#wakeIn(500);
    }
  }

  #deal(claims: Claim[]): void {
    for (const claim of claims) this.#context.journal.hold(claim);
    this.#ready.push(...claims);
    while (this.#ready.length > 0 && this.#idle.length > 0) this.#idle.pop()?.(this.poll());
    clearTimeout(this.#staleTimer);
    if (this.#ready.length > 0) this.#staleTimer = setTimeout(() => this.handBack(), staleMs);
  }

  #wakeIn(ms: number): void {
    clearTimeout(this.#dueTimer);
    // Sweeps wake the feed too, and cover anything further off.
    if (ms < 60_000) this.#dueTimer = setTimeout(() => this.wake(), Math.ceil(ms));
  }
}
