import { oneLine } from "@outbox/core";
import type { TextStatus } from "@outbox/core/receipts";
import { isMessageSid, type MessageResource } from "./api.ts";
import { classifyCode } from "./errors.ts";

const progress = new Map<string, Pick<TextStatus, "stage" | "fate">>([
  ["sending", { stage: 1, fate: "sent" }],
  ["sent", { stage: 2, fate: "sent" }],
  ["partially_delivered", { stage: 2, fate: "sent" }],
  ["delivered", { stage: 3, fate: "delivered" }],
  ["read", { stage: 3, fate: "delivered" }],
  ["undelivered", { stage: 3, fate: "bounced" }],
  ["failed", { stage: 3, fate: "bounced" }],
  ["canceled", { stage: 3, fate: "bounced" }],
]);

/** Any other status, such as `queued` or one that Twilio adds, says only that Twilio has the text. */
export function readStatus(resource: MessageResource): TextStatus | undefined {
  const { sid, price, price_unit: currency, error_message: explanation } = resource;
  if (!isMessageSid(sid) || typeof resource.status !== "string") return undefined;
  const word = oneLine(resource.status, 40);
  const errorCode = Number(resource.error_code) || undefined;
  const status: TextStatus = {
    sid,
    status: word,
    ...(progress.get(word) ?? { stage: 0, fate: "sent" }),
    errorCode,
    segments: Number(resource.num_segments) || undefined,
    // Twilio writes a charge as a negative amount.
    price:
      price && currency && /^-?\d+(\.\d+)?$/.test(price)
        ? { amount: String(price).replace("-", ""), currency: oneLine(currency, 10).toUpperCase() }
        : undefined,
  };
  if (status.fate !== "bounced") return status;
  const message = `Twilio reports it ${word}${errorCode ? `, error ${errorCode}` : ""}${explanation ? `: ${explanation}` : "."}`;
  const { kind, reason } = classifyCode(errorCode ?? 0, oneLine(message), "undelivered");
  return { ...status, reason, accountFault: kind === "account" };
}

/** A callback has no price or segments. */
export function readCallback(fields: Record<string, unknown>): TextStatus | undefined {
  const text = (name: string): string | undefined => (typeof fields[name] === "string" ? fields[name] : undefined);
  return readStatus({
    sid: text("MessageSid") ?? text("SmsSid"),
    status: text("MessageStatus") ?? text("SmsStatus"),
    error_code: text("ErrorCode"),
    error_message: text("ErrorMessage"),
  });
}
