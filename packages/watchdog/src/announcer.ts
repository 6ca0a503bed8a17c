import type { Log, Reason } from "@outbox/core";
import { composeAlarm } from "./alarm.ts";
import type { Delivery, Discord } from "./discord.ts";
import { type Origin, type Post, toPost } from "./embed.ts";
import { dueNews, markAnnounced, upcomingNews } from "./news.ts";
import type { WatchdogState } from "./state.ts";

const noWebhook: Reason = {
  code: "no_webhook",
  message: "DISCORD_WEBHOOK_URL is not set, so alarms go only to the log.",
};
const longRateLimit: Reason = { code: "rate_limited", message: "Discord has held alarms back for over five minutes." };
const patienceWithRateLimitMs = 300_000;
/** Discord restricts callers who keep using a deleted webhook. */
const goneRetryMs = 600_000;
/** A webhook that has been deleted must not first be noticed when an alarm needs it. */
const probeGapMs = 300_000;

export interface AnnouncerOptions extends Origin {
  discord?: Discord;
  remindMs: number;
  log: Log;
}

/** Says what is due, and keeps it for later when Discord will not take it. */
export class Announcer {
  readonly #state: WatchdogState;
  readonly #options: AnnouncerOptions;
  #failures = 0;
  #retryAt = 0;
  #rateLimitedSince?: number;

  constructor(state: WatchdogState, options: AnnouncerOptions) {
    this.#state = state;
    this.#options = options;
    state.webhookSeenAt ??= Date.now();
  }

  /** Why alarms reach nobody. */
  get fault(): Reason | undefined {
    return this.#options.discord ? this.#state.fault : noWebhook;
  }

  /** Whether an alarm would get through now. */
  get isHeard(): boolean {
    return !this.fault && Date.now() >= this.#mutedUntil();
  }

  /** When something will next be due, if nothing changes. */
  nextAt(): number {
    const upcoming = upcomingNews(this.#state, this.#options.remindMs, Date.now());
    const soonest = upcoming.reduce((at, { dueAt }) => Math.min(at, dueAt), Number.POSITIVE_INFINITY);
    return Math.max(this.#waitingPost() ? 0 : soonest, this.#mutedUntil());
  }

  /** Makes at most one request. Alarms go before scheduled posts. */
  async announce(): Promise<void> {
    const { discord, remindMs } = this.#options;
    const state = this.#state;
    const now = Date.now();
    if (now < this.#mutedUntil()) return;

    const due = dueNews(upcomingNews(state, remindMs, now), now);
    const scheduled = this.#waitingPost();
    if (due.length > 0) {
      const alarm = composeAlarm(due, this.#options);
      if (await this.#post(alarm)) markAnnounced(state, alarm.covers, Date.now());
    } else if (scheduled?.waiting) {
      if (await this.#post(toPost([scheduled.waiting], false, this.#options))) scheduled.waiting = undefined;
    } else if (discord && (state.fault || now - (state.webhookSeenAt ?? 0) > probeGapMs)) {
      this.#learnFrom(await discord.probe());
    }
  }

  async #post(post: Post): Promise<boolean> {
    const { discord, log } = this.#options;
    const delivery = (await discord?.post(post)) ?? { result: "posted" };
    const posted = delivery.result === "posted";
    if (this.#failures === 0 || posted) {
      const level = !post.urgent ? "info" : discord && posted ? "warn" : "error";
      for (const { title, description } of post.embeds) {
        log[level]({ detail: description, discord: discord ? delivery.result : "not set" }, title);
      }
    }
    this.#learnFrom(delivery);
    return posted;
  }

  #learnFrom(delivery: Delivery): void {
    const state = this.#state;
    const now = Date.now();
    if (delivery.result === "posted") {
      this.#failures = 0;
      this.#rateLimitedSince = undefined;
      state.fault = undefined;
      state.webhookSeenAt = now;
    } else if (delivery.result === "rate limited") {
      state.rateLimitedUntil = now + delivery.waitMs;
      this.#rateLimitedSince ??= now;
      if (state.rateLimitedUntil - this.#rateLimitedSince > patienceWithRateLimitMs) state.fault = longRateLimit;
    } else {
      this.#retryAt = now + (delivery.result === "gone" ? goneRetryMs : Math.min(500 * 2 ** this.#failures, 15_000));
      if (this.#failures === 0 || state.fault?.code !== delivery.fault.code) {
        this.#options.log.error({ error: delivery.fault.message }, "alarms cannot be delivered");
      }
      this.#failures += 1;
      state.fault = delivery.fault;
    }
  }

  #waitingPost(): WatchdogState["posts"][string] | undefined {
    return Object.values(this.#state.posts).find(({ waiting }) => waiting);
  }

  #mutedUntil(): number {
    return Math.max(this.#retryAt, this.#state.rateLimitedUntil ?? 0);
  }
}
