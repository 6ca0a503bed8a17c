import { createHmac } from "node:crypto";
import { apiVersion } from "./resource.ts";
import type { CallbackOptions, Progress, ReceivedText } from "./types.ts";

/** Posts a signed status callback, and gives the answer's HTTP status. Nothing is posted beyond loopback. */
export async function callBack(
  accountSid: string,
  text: ReceivedText,
  { status, errorCode }: Progress,
  { via, authToken }: CallbackOptions & { authToken: string },
): Promise<number | undefined> {
  const signedUrl = text.statusCallback?.split("#")[0];
  if (!signedUrl) return undefined;
  const { pathname, search } = new URL(signedUrl);
  const target = new URL(pathname + search, via ?? signedUrl);
  if (!["127.0.0.1", "localhost", "[::1]"].includes(target.hostname)) return undefined;

  const form = new URLSearchParams({
    MessageSid: text.sid,
    MessageStatus: status,
    SmsSid: text.sid,
    SmsStatus: status,
    AccountSid: accountSid,
    ApiVersion: apiVersion,
    To: text.to,
    ...(text.from && { From: text.from }),
    ...(text.messagingServiceSid && { MessagingServiceSid: text.messagingServiceSid }),
    ...(errorCode && { ErrorCode: String(errorCode) }),
  });
  const signed = [...form.keys()].sort().reduce((data, name) => data + name + form.get(name), signedUrl);
  const headers = { "x-twilio-signature": createHmac("sha1", authToken).update(signed).digest("base64") };
  const response = await fetch(target, { method: "POST", headers, body: form, redirect: "manual" });
  await response.arrayBuffer();
  return response.status;
}
