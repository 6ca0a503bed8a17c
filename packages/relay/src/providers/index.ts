import type { AccountSettings } from "@outbox/core/settings";
import type { OpenLink } from "./provider.ts";

/** Loads a provider's library only if an account needs it: Twilio's alone costs 35 MB. */
export async function loadProvider(account: AccountSettings, timeoutMs: number): Promise<OpenLink> {
  if (account.channel === "email") {
    const { SmtpLink } = await import("./smtp/link.ts");
    return () => new SmtpLink(account, timeoutMs);
  }
  const { TwilioLink } = await import("./twilio/link.ts");
  return () => new TwilioLink(account, timeoutMs);
}
