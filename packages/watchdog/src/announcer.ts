import type { Log, Reason } from "@outbox/core";
import { composeAlarm } from "./alarm.ts";
import type { Discord } from "./discord.ts";
import { dueNews, markAnnounced, upcomingNews } from "./news.ts";
import type { WatchdogState } from "./state.ts";

const noWebhook: Reason = {
  code: "no_webhook",
  message: "DISCORD_WEBHOOK_URL is not set, so alarms go only to the log.",
};
/** Discord restricts callers who keep using a deleted webhook. */
const goneRetryMs = 600_000;

export interface AnnouncerOptions {
  discord?: Discord;
  remindMs: number;
  sandbox: boolean;
  log: Log;
}

/** Says what is due, and keeps it for later when Discord will not take it. */
export class Announcer {
  readonly #options: AnnouncerOptions;
  /** Why alarms reach nobody. */
  fault?: Reason;
  #failures = 0;
  #retryAt = 0;

  constructor(options: AnnouncerOptions) {
    this.#options = options;
    if (!options.discord) this.fault = noWebhook;
  }

  /** When something will next be due, if nothing changes. */
  nextAt(state: WatchdogState): number {
    const upcoming = upcomingNews(state, this.#options.remindMs, Date.now());
    return Math.max(Math.min(...upcoming.map(({ dueAt }) => dueAt)), this.#mutedUntil(state));
  }

  /** Makes at most one post. */
  async announce(state: WatchdogState): Promise<void> {
    const { discord, remindMs, sandbox, log } = this.#options;
    const now = Date.now();
    const due = dueNews(upcomingNews(state, remindMs, now), now);
    if (due.length === 0 || now < this.#mutedUntil(state)) return;

    const alarm = composeAlarm(due, sandbox);
    const delivery = (await discord?.post(alarm)) ?? { result: "posted" };
    if (this.#failures === 0 || delivery.result === "posted") {
      for (const { title, description } of alarm.embeds) {
        const unheard = !discord || delivery.result !== "posted";
        log[!alarm.urgent ? "info" : unheard ? "error" : "warn"](
          { detail: description, discord: discord ? delivery.result : "not set" },
          title,
        );
      }
    }
    if (delivery.result === "posted") {
      markAnnounced(state, alarm.covers, Date.now());
      this.#failures = 0;
      if (discord) this.fault = undefined;
    } else if (delivery.result === "rate limited") {
      state.rateLimitedUntil = Date.now() + delivery.waitMs;
    } else {
      this.#retryAt =
        Date.now() + (delivery.result === "gone" ? goneRetryMs : Math.min(500 * 2 ** this.#failures, 15_000));
      this.#failures += 1;
      if (this.fault?.code !== delivery.fault.code) log.error({ error: delivery.fault.message }, "alarms are waiting");
      this.fault = delivery.fault;
    }
  }

  #mutedUntil(state: WatchdogState): number {
    return Math.max(this.#retryAt, state.rateLimitedUntil ?? 0);
  }
}
