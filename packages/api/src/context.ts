import type { Log } from "@outbox/core";
import type { Caller, CallerRole, ServiceDatabase } from "@outbox/db";
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { BrowserGuard } from "./browser.ts";
import type { Limits } from "./limits.ts";

export interface ApiContext extends ServiceDatabase {
  log: Log;
  /** The private folder, where a sandbox keeps what it has caught. */
  home?: string;
  browser: BrowserGuard;
  limits: Limits;
}

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

declare module "fastify" {
  interface FastifyRequest {
    caller: Caller;
  }

  interface FastifyContextConfig {
    /** Who may call the route. A route that does not say is for operators. */
    for?: CallerRole | "both" | "anyone";
  }
}
