import { type Body, describeError } from "@outbox/core";
import { callbackPath } from "@outbox/core/receipts";
import { type Claim, claimedBody, restAccount } from "@outbox/db";
import { callbackToken, passProbe } from "@outbox/db/receipts";
import type { BodyBudget } from "./body-budget.ts";
import type { ClaimFeed } from "./claim-feed.ts";
import type { RelayContext } from "./context.ts";
import { decide } from "./decide.ts";
import type { Link, Outcome } from "./providers/provider.ts";

/** An idle socket is closed long before a server would, since a stale one can turn a safe failure into doubt. */
const idleMs = 5000;
/** Then the ticket goes back, which spreads the work over relays that have started since. */
const shiftMs = 60_000;

/** Sends one message after another over one link, for as long as it holds a ticket. */
export class Sender {
  readonly #context: RelayContext;
  readonly #accountId: number;
  readonly #feed: ClaimFeed;
  readonly #largeBodies: BodyBudget;
  readonly #link: Link;
  #retired = false;
  #waiting?: AbortController;
  /** The provider's overdue answer to the last message. */
  #overdue?: Promise<void>;

  constructor(context: RelayContext, accountId: number, feed: ClaimFeed, largeBodies: BodyBudget, link: Link) {
    this.#context = context;
    this.#accountId = accountId;
    this.#feed = feed;
    this.#largeBodies = largeBodies;
    this.#link = link;
  }

  async run(): Promise<void> {
    const shiftEnd = performance.now() + shiftMs;
    try {
      while (!this.#retired && (performance.now() < shiftEnd || this.#overdue)) {
        const claim = this.#feed.poll() ?? (await this.#waitForClaim());
        if (!claim) break;
        this.#overdue = undefined;
        await this.#record(claim, await this.#loadAndSend(claim));
      }
    } finally {
      await this.#link.close();
      await this.#overdue;
    }
  }

  /** Takes no further message. */
  retire(): void {
    this.#retired = true;
    this.#waiting?.abort();
  }

  withdraw(): void {
    this.#link.withdraw();
  }

  /** A link that awaits an overdue answer stays open for it, until the next message needs the connection. */
  async #waitForClaim(): Promise<Claim | undefined> {
    const waiting = new AbortController();
    this.#waiting = waiting;
    const timer = this.#overdue ? undefined : setTimeout(() => waiting.abort(), idleMs);
    this.#overdue?.then(() => waiting.abort());
    const claim = await this.#feed.wait(waiting.signal, this.#overdue !== undefined);
    clearTimeout(timer);
    this.#waiting = undefined;
    return claim;
  }

  #loadAndSend(claim: Claim): Promise<Outcome> {
    if (claim.body) return this.#send(claim, claim.body);
    const { sql, journal } = this.#context;
    return this.#largeBodies.during(claim.bodyBytes, async () =>
      this.#retired ? { kind: "withheld" } : this.#send(claim, await journal.persist(() => claimedBody(sql, claim.id))),
    );
  }

  async #send(claim: Claim, body: Body): Promise<Outcome> {
    const { journal } = this.#context;
    const { id, envelope, lifetimeMs } = claim;
    const recipients = claim.recipients.filter((_, index) => claim.fates[index] === "sending");
    const callbackUrl = this.#link.callbackBase && (await this.#callbackUrl(this.#link.callbackBase, claim));
    let marking = false;
    try {
      return await this.#link.send({ id, recipients, envelope, body, lifetimeMs, callbackUrl }, () => {
        marking = true;
        return journal.mark(claim, recipients.length);
      });
    } catch (error) {
      // A fault of ours must end in front of a person, not hold the message for ever.
      return { kind: marking ? "unknown" : "later", reason: { code: "internal_error", message: describeError(error) } };
    }
  }

  async #callbackUrl(base: string, claim: Claim): Promise<string> {
    const { sql, journal } = this.#context;
    return base + callbackPath({ ...claim, token: await journal.persist(() => callbackToken(sql, claim)) });
  }

  async #record(claim: Claim, outcome: Outcome): Promise<void> {
    const { sql, journal, settings, installation, log } = this.#context;
    if (outcome.kind === "accepted" && installation.sandbox) outcome.receipt.sandbox = true;
    if (outcome.kind === "account") {
      // The rest is stored first, or what is handed back would be claimed again at once.
      await journal.persist(() => restAccount(sql, this.#accountId, outcome.reason));
      this.#feed.handBack();
    }
    const report = decide(claim, outcome, settings);
    journal.report(claim, report);
    const level = report.reason ? "warn" : "info";
    log[level]({ id: claim.id, attempt: claim.attempt, reason: report.reason?.code }, report.event);

    if (outcome.kind === "unknown" && outcome.answer) {
      this.#overdue = outcome.answer.then((answer) => this.#record({ ...claim, probe: false }, answer));
    }
    if (claim.probe && report.tried) {
      await journal.persist(() => passProbe(sql, this.#accountId));
      this.#feed.wake();
    }
  }
}
