import rateLimit from "@fastify/rate-limit";
import { Refusal } from "@outbox/core";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { AddressFinder } from "./client-address.ts";
import type { App } from "./context.ts";

export interface Rate {
  max: number;
  windowMs: number;
}

/** Each API process counts for itself. */
export const defaultRates = {
  /** One caller's single drafts. */
  drafts: { max: 150_000, windowMs: 10_000 },
  /** One caller's other requests, or one address's requests that need no token. */
  requests: { max: 30_000, windowMs: 10_000 },
  /** One address's bad tokens and failed sign-ins. */
  failures: { max: 30, windowMs: 60_000 },
} satisfies Record<string, Rate>;
export type Rates = typeof defaultRates;

/** Counts the request, and refuses it if it is one too many. */
export type Limit = (request: FastifyRequest, reply: FastifyReply) => Promise<void>;
export type Limits = Record<keyof Rates, Limit>;

export async function createLimits(app: App, rates: Rates, addressOf: AddressFinder): Promise<Limits> {
  await app.register(rateLimit, { global: false });
  const limit = ({ max, windowMs }: Rate, what: string, fix: string): Limit => {
    const count = app.createRateLimit({
      max,
      timeWindow: windowMs,
      keyGenerator: (request) =>
        request.caller ? `${request.caller.role}:${request.caller.id}` : rateLimit.normalizeIP(addressOf(request)),
    });
    return async (request, reply) => {
      const usage = await count(request);
      if (usage.isAllowed || !usage.isExceeded) return;
      reply.header("retry-after", usage.ttlInSeconds);
      throw new Refusal("too_many_requests", `There have been over ${max} ${what} in ${windowMs / 1000}s.`, { fix });
    };
  };
  const wait = "This request had no effect. Repeat it after the seconds that Retry-After gives.";
  return {
    drafts: limit(rates.drafts, "drafts", wait),
    requests: limit(rates.requests, "requests", wait),
    failures: limit(rates.failures, "bad tokens from this address", "This one is bad too. A valid token still works."),
  };
}
