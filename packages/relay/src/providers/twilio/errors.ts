import type { Failure } from "../provider.ts";

const classes: [kind: Failure["kind"], code: string, twilioCodes: number[]][] = [
  ["account", "login_refused", [10001, 20003, 20005, 20404, 30002]],
  ["account", "sender_refused", [21212, 21606, 21659, 21660, 21661, 21701, 21702, 21704, 21705, 30032, 30034, 30037]],
  ["account", "quota_exceeded", [30454, 63038]],
  ["account", "rate_limited", [20429, 21611, 30001]],
  ["account", "callback_refused", [21609]],
  ["refused", "opted_out", [21610]],
  ["refused", "country_not_enabled", [21408]],
  // A trial's unverified number (21608), or one that no sender of a service reaches (21703), must not stop the rest.
  ["refused", "recipient_refused", [21211, 21268, 21608, 21612, 21614, 21635, 21703, 30004, 30005, 30006]],
  ["refused", "unreachable", [30003]],
  ["refused", "policy_refused", [30007]],
  ["refused", "delivery_expired", [30036]],
  ["refused", "too_large", [21617]],
];

/** Undefined where the answer does not prove that Twilio made no message: a 5xx, or a 4xx that is not Twilio's own. */
export function classifyError(status: number, twilioCode: unknown, message: string): Failure | undefined {
  if (status < 400 || status >= 500) return undefined;
  const byStatus = status === 429 ? 20429 : status === 401 ? 20003 : undefined;
  const isAboutAccount = classes.some(([kind, , codes]) => kind === "account" && codes.includes(twilioCode as number));
  const known = isAboutAccount ? twilioCode : (byStatus ?? twilioCode);
  if (typeof known !== "number") return undefined;
  return classifyCode(known, message, "content_refused");
}

/** Twilio adds and changes codes, so one that is not listed is still a refusal. */
export function classifyCode(twilioCode: number, message: string, otherwise: string): Failure {
  const [kind, code] = classes.find(([, , codes]) => codes.includes(twilioCode)) ?? ["refused", otherwise];
  return { kind, reason: { code, message } };
}
