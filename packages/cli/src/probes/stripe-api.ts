// The little of Stripe's API that the probe reads: https://docs.stripe.com/api
import { describeError, type Environment, requireHttps, type Secret, SetupError } from "@outbox/core";
import pRetry, { AbortError } from "p-retry";

export interface PaymentLink {
  id: string;
  active: boolean;
  url: string;
}

export interface LineItem {
  id: string;
  price: {
    id: string;
    active: boolean;
    currency: string;
    /** Null for tiered prices, and those that the customer chooses. */
    unit_amount: number | null;
    /** A deleted product has only its id. */
    product: { id: string; name?: string; active?: boolean };
  } | null;
}

export interface Charge {
  id: string;
  amount_captured: number;
  amount_refunded: number;
  currency: string;
  status: "succeeded" | "pending" | "failed";
}

/** As https://docs.stripe.com/currencies has them. Intl differs: Stripe counts ISK and UGX in hundredths. */
const zeroDecimal = /^(bif|clp|djf|gnf|jpy|kmf|krw|mga|pyg|rwf|vnd|vuv|xaf|xof|xpf)$/;
const threeDecimal = /^(bhd|jod|kwd|omr|tnd)$/;

export function decimalsOf(currency: string): number {
  return zeroDecimal.test(currency) ? 0 : threeDecimal.test(currency) ? 3 : 2;
}

export class Stripe {
  readonly #key: Secret;
  readonly #origin: string;

  constructor(env: Environment) {
    const key = env.secret("STRIPE_API_KEY");
    if (!key || !/^\w+$/.test(key.reveal())) {
      throw new SetupError("STRIPE_API_KEY must be a key that may read Payment Links, Products, Prices and Charges.");
    }
    const url = new URL(
      env.secretUrl("STRIPE_API_URL", ["https:", "http:"], "https://api.stripe.com")?.reveal() ??
        "https://api.stripe.com",
    );
    requireHttps("STRIPE_API_URL", url);
    this.#key = key;
    this.#origin = url.origin;
  }

  /** Every page of a list, as far as it is read. */
  async *list<Item extends { id: string }>(path: string, query: Record<string, string> = {}): AsyncGenerator<Item> {
    for (let after: string | undefined; ; ) {
      const search = new URLSearchParams({ ...query, limit: "100", ...(after && { starting_after: after }) });
      const page = await this.#get<{ data: Item[]; has_more: boolean }>(`/v1/${path}?${search}`);
      yield* page.data;
      after = page.data.at(-1)?.id;
      if (!page.has_more || !after) return;
    }
  }

  /** One dropped connection or 429 is not worth an alarm. */
  async #get<Answer>(path: string): Promise<Answer> {
    const attempt = async (): Promise<Answer> => {
      const response = await fetch(this.#origin + path, {
        headers: { authorization: `Bearer ${this.#key.reveal()}` },
        redirect: "error",
        signal: AbortSignal.timeout(20_000),
      }).catch((error) =>
        Promise.reject(new Error(`Stripe cannot be reached: ${describeError(error.cause ?? error)}`)),
      );
      if (response.ok) return (await response.json()) as Answer;
      const body = (await response.json().catch(() => undefined)) as { error?: { message?: string } } | undefined;
      // Stripe's refusals quote the ends of the key.
      const words = (body?.error?.message ?? "").replace(/\b[srp]k_(live|test)_[\w*.]*/g, "[secret]");
      const problem = `Stripe answered ${response.status}. ${this.#key.scrub(words)}`;
      throw response.status === 429 || response.status >= 500 ? new Error(problem) : new AbortError(problem);
    };
    return pRetry(attempt, { retries: 2, minTimeout: 500 });
  }
}
