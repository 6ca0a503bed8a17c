import { setTimeout as sleep } from "node:timers/promises";
import { coalesced, describeError, type Secret, withDeadline } from "@outbox/core";
import type { AccountSettings } from "@outbox/core/settings";
import { nextDue } from "@outbox/db";
import { BodyBudget } from "./body-budget.ts";
import { ClaimFeed } from "./claim-feed.ts";
import type { RelayContext } from "./context.ts";
import type { OpenLink } from "./providers/provider.ts";
import { Sender } from "./sender.ts";
import { Tickets } from "./tickets.ts";

/** Anything due later than this is seen by a later sweep. */
const wakeHorizonMs = 10_000;
/** At a stop, how long a send may take to reach its hand-off before it is withdrawn. */
const graceMs = 3000;

/** Runs one account in one relay: asks BullMQ for tickets when work is due, and turns each ticket into a sender. */
export class AccountRunner {
  readonly id: number;
  readonly #context: RelayContext;
  readonly #account: AccountSettings;
  readonly #openLink: OpenLink;
  readonly #openTickets: () => Tickets;
  readonly #feed: ClaimFeed;
  readonly #largeBodies = new BodyBudget();
  readonly #shifts = new Map<string, { sender: Sender; over: Promise<void> }>();
  readonly #planSoon: () => void;
  #tickets: Tickets;
  #stopping = false;

  constructor(context: RelayContext, databaseUrl: Secret, id: number, account: AccountSettings, openLink: OpenLink) {
    this.id = id;
    this.#context = context;
    this.#account = account;
    this.#openLink = openLink;
    this.#planSoon = coalesced(async () => {
      if (this.#stopping) return;
      await this.#plan().catch((error) => context.log.debug({ error: describeError(error) }, "cannot plan"));
    }, 50);
    this.#feed = new ClaimFeed(context, id, this.#planSoon);
    this.#openTickets = () =>
      new Tickets(context, databaseUrl, `${account.channel}-${account.name}`, account.connections, {
        use: (ticket) => this.#use(ticket),
        wake: () => this.wake(),
        lost: (tickets) => this.#retire(tickets),
      });
    this.#tickets = this.#openTickets();
  }

  wake(): void {
    // An idle sender holds a ticket already, and need not wait for BullMQ.
    if (!this.#feed.hasIdleSender) this.#planSoon();
    this.#feed.wake();
  }

  /** Rebuilds from Postgres whatever BullMQ has lost. Rejects unless both work. */
  async sweep(): Promise<void> {
    if (this.#tickets.broken) {
      this.#retire();
      void this.#tickets.close();
      this.#tickets = this.#openTickets();
    }
    this.#feed.wake();
    await this.#tickets.check();
    await this.#plan();
  }

  /** Throws if messages cannot be claimed. */
  check(): void {
    this.#feed.check();
  }

  /** Finishes the sends that are under way, and hands back the rest. */
  async stop(): Promise<void> {
    this.#stopping = true;
    this.#retire();
    const shifts = [...this.#shifts.values()];
    const over = Promise.allSettled(shifts.map((shift) => shift.over));
    const returned = this.#tickets.stopWorking().catch(() => {});
    await this.#feed.close();
    await Promise.race([over, sleep(graceMs, undefined, { ref: false })]);
    for (const { sender } of shifts) sender.withdraw();
    await over;
    await this.#context.journal.flush();
    // Other relays can then carry on at once, instead of at their next sweep.
    await withDeadline(
      returned.then(() => this.#plan()),
      1000,
      "BullMQ",
    ).catch(() => {});
    await this.#tickets.close();
  }

  async #plan(): Promise<void> {
    if (this.#shifts.size >= this.#account.connections) return;
    const next = await nextDue(this.#context.sql, this.id);
    if (!next || next.inMs > wakeHorizonMs) return;
    await (next.inMs <= 0 ? this.#tickets.issue() : this.#tickets.wakeAt(next));
  }

  async #use(ticket: string): Promise<void> {
    // After BullMQ has lost a ticket, its twin can arrive while the first is still in use.
    for (let twin = this.#shifts.get(ticket); twin; twin = this.#shifts.get(ticket)) {
      twin.sender.retire();
      await twin.over;
    }
    if (this.#stopping) return;
    const sender = new Sender(this.#context, this.id, this.#feed, this.#largeBodies, this.#openLink());
    this.#feed.wake();
    const over = sender.run().finally(() => this.#shifts.delete(ticket));
    this.#shifts.set(ticket, { sender, over });
    await over;
  }

  #retire(tickets: Iterable<string> = this.#shifts.keys()): void {
    for (const ticket of tickets) this.#shifts.get(ticket)?.sender.retire();
  }
}
