import { describeError, Secret } from "@outbox/core";
import type { TwilioAccount } from "@outbox/core/settings";
import { AccountTrouble } from "../credentials.ts";
import { sanitiser } from "../provider.ts";
import { classifyError } from "./errors.ts";

/** The fields of Twilio's Message resource that receipts rest on. Any may be null. */
export interface MessageResource {
  sid?: unknown;
  status?: string | null;
  to?: string | null;
  from?: string | null;
  messaging_service_sid?: string | null;
  body?: string | null;
  date_created?: string | null;
  num_segments?: string | null;
  price?: string | null;
  price_unit?: string | null;
  error_code?: number | string | null;
  error_message?: string | null;
}

export function isMessageSid(sid: unknown): sid is string {
  return typeof sid === "string" && /^(SM|MM)[0-9a-f]{32}$/i.test(sid);
}

export function basic({ login }: TwilioAccount): string {
  return Buffer.from(`${login.user}:${login.password.reveal()}`).toString("base64");
}

export function twilioSanitiser(account: TwilioAccount): (text: string) => string {
  return sanitiser([new Secret(basic(account)), account.login.password]);
}

/** Reads from Twilio, and can send nothing. The SDK's own client would put the credentials in its errors. */
export class TwilioReader {
  readonly #account: TwilioAccount;
  readonly #timeoutMs: number;

  constructor(account: TwilioAccount, timeoutMs: number) {
    this.#account = account;
    this.#timeoutMs = timeoutMs;
  }

  /** Nothing if Twilio does not know the SID, as after the text was deleted. */
  async fetch(sid: string): Promise<MessageResource | undefined> {
    const text = await this.#get<MessageResource>(`/${sid}.json`, true);
    if (text && !isMessageSid(text.sid)) throw new AccountTrouble("connection_failed", "The answer is not Twilio's.");
    return text;
  }

  /** One page, newest first. */
  async list(filter: { To?: string; From?: string; PageSize: string }): Promise<MessageResource[]> {
    const page = await this.#get<{ messages?: MessageResource[] }>(`.json?${new URLSearchParams(filter)}`);
    if (!Array.isArray(page?.messages))
      throw new AccountTrouble("connection_failed", "The answer is not Twilio's list.");
    return page.messages;
  }

  async #get<Answer>(path: string, mayBeGone = false): Promise<Answer | undefined> {
    const { origin, accountSid } = this.#account;
    const response = await fetch(`${origin}/2010-04-01/Accounts/${accountSid}/Messages${path}`, {
      headers: { authorization: `Basic ${basic(this.#account)}` },
      redirect: "error",
      signal: AbortSignal.timeout(this.#timeoutMs),
    }).catch((error: Error) => {
      throw new AccountTrouble("connection_failed", describeError(error.cause ?? error));
    });
    const answer = Object(await response.json().catch(() => null));
    if (response.ok) return answer;
    if (response.status === 404 && mayBeGone) return undefined;
    const message = twilioSanitiser(this.#account)(`HTTP ${response.status}: ${answer.message ?? response.statusText}`);
    const failure = classifyError(response.status, answer.code, message);
    throw new AccountTrouble(failure?.kind === "account" ? failure.reason.code : "connection_failed", message);
  }
}
