import { describeError, type Reason } from "@outbox/core";
import type { WatchdogSettings, Webhook } from "@outbox/core/settings";
import type { RESTOptions, WebhookClient } from "discord.js";
import type { Post } from "./embed.ts";

export type Delivery =
  { result: "posted" } | { result: "rate limited"; waitMs: number } | { result: "failed" | "gone"; fault: Reason };

/** Unknown Webhook, and Invalid Webhook Token. */
const goneCodes: unknown[] = [10015, 50027];

export class Discord {
  readonly #webhook: Webhook;
  readonly #mention: WatchdogSettings["mention"];
  readonly #client: WebhookClient;

  /** Loads discord.js now, so that a broken installation shows at the start and not at the first alarm. */
  static async open(webhook: Webhook, mention: WatchdogSettings["mention"]): Promise<Discord> {
    const { WebhookClient, DefaultRestOptions } = await import("discord.js");
    const makeRequest = rejectingRateLimits(DefaultRestOptions.makeRequest);
    const client = new WebhookClient(
      { id: webhook.id, token: webhook.token.reveal() },
      // Left to itself, the client repeats a post that may have landed, and waits out a 429 while no checks run.
      { rest: { api: `${webhook.origin}/api`, retries: 0, timeout: 5000, rejectOnRateLimit: () => true, makeRequest } },
    );
    return new Discord(webhook, mention, client);
  }

  private constructor(webhook: Webhook, mention: WatchdogSettings["mention"], client: WebhookClient) {
    this.#webhook = webhook;
    this.#mention = mention;
    this.#client = client;
  }

  /** `posted` only if Discord returned the message. */
  async post({ headline, embeds, urgent }: Post): Promise<Delivery> {
    const mention = urgent ? this.#mention : undefined;
    try {
      const message = await this.#client.send({
        content: mention ? `<@${mention.kind === "role" ? "&" : ""}${mention.id}> ${headline}` : headline,
        embeds,
        allowedMentions: { parse: [], ...(mention && { [`${mention.kind}s`]: [mention.id] }) },
        threadId: this.#webhook.threadId,
      });
      if (!message?.id) throw new Error("Discord did not return the message.");
      return { result: "posted" };
    } catch (error) {
      return this.#explain(error);
    }
  }

  /** Asks whether the webhook still exists, without a post. `posted` means that one could be. */
  async probe(): Promise<Delivery> {
    const { id, token } = this.#webhook;
    try {
      await this.#client.rest.get(`/webhooks/${id}/${token.reveal()}`, { auth: false });
    } catch (error) {
      // A proxy may let only posts through, so a refusal counts only in Discord's own words.
      const { status, code } = error as { status?: number; code?: unknown };
      if (status === undefined || status >= 502 || goneCodes.includes(code)) return this.#explain(error);
    }
    return { result: "posted" };
  }

  close(): void {
    this.#client.destroy();
  }

  #explain(error: unknown): Delivery {
    const { status, retryAfter } = error as { status?: number; retryAfter?: number };
    if (retryAfter !== undefined) return { result: "rate limited", waitMs: Math.max(retryAfter, 1000) };
    // Only the words: the client's errors hold the webhook's token.
    const detail = this.#webhook.token.scrub(describeError(error));
    return status === 401 || status === 403 || status === 404
      ? { result: "gone", fault: { code: "webhook_gone", message: `Discord no longer accepts the webhook: ${detail}` } }
      : {
          result: "failed",
          fault: { code: "discord_unreachable", message: `Discord did not take the alarm: ${detail}` },
        };
  }
}

/** The client reads a 429's wait only from its headers, and Discord may give it only in the body. */
function rejectingRateLimits(makeRequest: RESTOptions["makeRequest"]): RESTOptions["makeRequest"] {
  return async (url, init) => {
    const response = await makeRequest(url, init);
    if (response.status !== 429) return response;
    const body = (await response.json().catch(() => null)) as { retry_after?: unknown } | null;
    const seconds = Math.max(Number(body?.retry_after) || 0, Number(response.headers.get("retry-after")) || 0);
    throw Object.assign(new Error("Rate limited."), { retryAfter: (seconds || 5) * 1000 });
  };
}
