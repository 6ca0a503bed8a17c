import { randomBytes } from "node:crypto";
import { invalidRecipient, twilioError } from "./faults.ts";
import type { ReceivedText, TwilioError } from "./types.ts";

const e164 = /^\+[1-9]\d{6,14}$/;
const maxBodyLength = 1600;
const maxValiditySeconds = 36_000;

/** Reads the form of a create request into a text with a new SID, or into the error that Twilio would give. */
export function readText(form: URLSearchParams): ReceivedText | TwilioError {
  const field = (name: string): string | undefined => form.get(name) || undefined;
  const to = field("To");
  const from = field("From");
  const messagingServiceSid = field("MessagingServiceSid");
  const body = field("Body");
  const validityPeriod = form.has("ValidityPeriod") ? Number(form.get("ValidityPeriod")) : undefined;

  if (!to) return twilioError(400, 21604, "A 'To' phone number is required");
  if (!from && !messagingServiceSid) return twilioError(400, 21603, "A 'From' or 'MessagingServiceSid' is required");
  if (!body) return twilioError(400, 21602, "Message body is required");
  if (!e164.test(to)) return invalidRecipient(to);
  if (body.length > maxBodyLength) {
    return twilioError(400, 21617, `The concatenated message body exceeds the ${maxBodyLength} character limit`);
  }
  if (validityPeriod !== undefined && !isValidityPeriod(validityPeriod)) {
    return twilioError(400, 21624, `ValidityPeriod must be from 1 to ${maxValiditySeconds}`);
  }

  const sid = `SM${randomBytes(16).toString("hex")}`;
  return {
    sid,
    to,
    from,
    messagingServiceSid,
    body,
    validityPeriod,
    statusCallback: field("StatusCallback"),
    at: new Date(),
  };
}

function isValidityPeriod(seconds: number): boolean {
  return Number.isInteger(seconds) && seconds >= 1 && seconds <= maxValiditySeconds;
}
