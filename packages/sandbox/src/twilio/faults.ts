import type { FastifyReply } from "fastify";
import { sendHttpFault } from "../http.ts";
import type { TwilioError, TwilioFault } from "./types.ts";

export function twilioError(status: number, code: number, message: string): TwilioError {
  return { kind: "error", status, code, message: `${message} (sandbox)` };
}

export function invalidRecipient(to: string): TwilioError {
  return twilioError(400, 21211, `Invalid 'To' Phone Number: ${to}`);
}

export function sendFault(reply: FastifyReply, fault: TwilioFault): FastifyReply {
  switch (fault.kind) {
    case "error": {
      const { code, message, status } = fault;
      return reply
        .code(status)
        .send({ code, message, more_info: `https://www.twilio.com/docs/errors/${code}`, status });
    }
    case "rate-limit":
      return sendFault(reply, twilioError(429, 20429, "Too Many Requests"));
    default:
      return sendHttpFault(reply, fault);
  }
}
