import { describeError } from "@outbox/core";
import type { TwilioAccount } from "@outbox/core/settings";
import twilio, { type Twilio } from "twilio";
import type { HandOff, Link, Outcome, Outgoing } from "../provider.ts";
import { isMessageSid, twilioSanitiser } from "./api.ts";
import { classifyError } from "./errors.ts";
import { GatedHttp } from "./gated-http.ts";

const longestValiditySeconds = 36_000;

export class TwilioLink implements Link {
  readonly callbackBase?: string;
  readonly #http: GatedHttp;
  readonly #client: Twilio;
  readonly #sender: { from: string } | { messagingServiceSid: string };
  readonly #sanitise: (text: string) => string;

  constructor(account: TwilioAccount, timeoutMs: number) {
    const { accountSid, login, from } = account;
    this.callbackBase = account.callbacks?.publicUrl;
    this.#http = new GatedHttp(account, timeoutMs);
    // The SDK types this option as its own class, and calls only `request`.
    this.#client = twilio(login.user, login.password.reveal(), { accountSid, httpClient: this.#http as never });
    this.#sender = from.startsWith("MG") ? { messagingServiceSid: from } : { from };
    this.#sanitise = twilioSanitiser(account);
  }

  async send({ recipients, body, lifetimeMs, callbackUrl }: Outgoing, handOff: HandOff): Promise<Outcome> {
    this.#http.begin(handOff);
    try {
      const { sid, status } = await this.#client.messages.create({
        ...this.#sender,
        to: recipients[0] as string,
        body: body.text,
        statusCallback: callbackUrl,
        // A text must not outlive its expiry in Twilio's queue either.
        validityPeriod: Math.min(longestValiditySeconds, Math.max(1, Math.ceil(lifetimeMs / 1000))),
      });
      // The SDK also resolves on a body of `{}`.
      if (!isMessageSid(sid)) throw new Error("Twilio's answer has no message SID.");
      return { kind: "accepted", receipt: { provider: "twilio", id: sid, response: this.#sanitise(String(status)) } };
    } catch (error) {
      return this.#explain(error);
    }
  }

  withdraw(): void {
    this.#http.withdraw();
  }

  async close(): Promise<void> {
    this.#http.close();
  }

  #explain(error: unknown): Outcome {
    const { status, code } = error as { status?: number; code?: unknown };
    const prefix = status ? `HTTP ${status}${typeof code === "number" ? `, error ${code}` : ""}: ` : "";
    // `describeError` shortens, and half a secret would no longer be found.
    const message = this.#sanitise(prefix + ((error as Error).message || describeError(error)));
    switch (this.#http.phase) {
      case "withheld":
        return { kind: "withheld" };
      case "handed off":
        return classifyError(status ?? 0, code, message) ?? { kind: "unknown", reason: { code: "no_answer", message } };
      default:
        return { kind: "account", reason: { code: "connection_failed", message } };
    }
  }
}
