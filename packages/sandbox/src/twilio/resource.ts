import type { Progress, ReceivedText } from "./types.ts";

export const apiVersion = "2010-04-01";

/** Made up, and of about the real size. */
const segmentPrice = 0.008;

/** Twilio's Message resource. A Messaging Service has chosen no sender yet when it answers `accepted`. */
export function messageResource(
  accountSid: string,
  text: ReceivedText,
  { status, errorCode }: Progress,
): Record<string, unknown> {
  const path = `/${apiVersion}/Accounts/${accountSid}/Messages/${text.sid}`;
  const date = text.at.toUTCString().replace("GMT", "+0000");
  const left = ["sent", "delivered", "undelivered"].includes(status);
  const segments = status === "accepted" ? 0 : estimateSegments(text.body);
  return {
    account_sid: accountSid,
    api_version: apiVersion,
    body: text.body,
    date_created: date,
    date_sent: left ? date : null,
    date_updated: date,
    direction: "outbound-api",
    error_code: errorCode ?? null,
    error_message: errorCode ? "Not delivered (sandbox)" : null,
    from: text.from ?? null,
    messaging_service_sid: text.messagingServiceSid ?? null,
    num_media: "0",
    num_segments: String(segments),
    price: left ? (-segmentPrice * segments).toFixed(5) : null,
    price_unit: "USD",
    sid: text.sid,
    status,
    subresource_uris: { media: `${path}/Media.json` },
    to: text.to,
    uri: `${path}.json`,
  };
}

/** Takes ASCII for the GSM alphabet, which it only resembles. */
function estimateSegments(body: string): number {
  const [alone, perPart] = /\P{ASCII}/u.test(body) ? [70, 67] : [160, 153];
  return body.length <= alone ? 1 : Math.ceil(body.length / perPart);
}
