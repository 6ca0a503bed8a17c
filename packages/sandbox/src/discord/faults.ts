import type { FastifyReply } from "fastify";
import { sendHttpFault } from "../http.ts";
import type { DiscordFault } from "./types.ts";

const errors = {
  unknownWebhook: { status: 404, code: 10015, message: "Unknown Webhook" },
  invalidToken: { status: 401, code: 50027, message: "Invalid Webhook Token" },
  emptyMessage: { status: 400, code: 50006, message: "Cannot send an empty message" },
  invalidForm: { status: 400, code: 50035, message: "Invalid Form Body" },
};

export function sendError(reply: FastifyReply, name: keyof typeof errors, details?: object): FastifyReply {
  const { status, code, message } = errors[name];
  return reply.code(status).send({ message, code, errors: details });
}

export function sendFault(reply: FastifyReply, fault: DiscordFault): FastifyReply {
  switch (fault.kind) {
    case "deleted":
      return sendError(reply, "unknownWebhook");
    case "rate-limit":
      if (!fault.bodyOnly) reply.headers(rateLimitHeaders(fault.retryAfter));
      return reply
        .code(429)
        .send({ message: "You are being rate limited.", retry_after: fault.retryAfter, global: false });
    default:
      return sendHttpFault(reply, fault);
  }
}

function rateLimitHeaders(retryAfter: number): Record<string, string | number> {
  return {
    "Retry-After": Math.ceil(retryAfter),
    "X-RateLimit-Limit": 5,
    "X-RateLimit-Remaining": 0,
    "X-RateLimit-Reset": (Date.now() / 1000 + retryAfter).toFixed(3),
    "X-RateLimit-Reset-After": retryAfter,
    "X-RateLimit-Bucket": "sandbox",
    "X-RateLimit-Scope": "user",
  };
}
