import type { Variables } from "@outbox/core";
import {
  type DiscordStandIn,
  type SmtpStandIn,
  startDiscord,
  startSmtp,
  startTwilio,
  type TwilioStandIn,
} from "@outbox/sandbox";

export interface StandIns {
  /** Ordinary settings, so that the sandbox runs the same provider code as the real thing. */
  variables: Variables;
  smtp: SmtpStandIn;
  twilio: TwilioStandIn;
  discord: DiscordStandIn;
  close(): Promise<void>;
}

/** Shorter than the real defaults, so that `defer@` and `hang@` play out while someone is watching. */
const impatience = { RELAY_BACKOFF: "2s", RELAY_TIMEOUT: "5s" };

export async function startStandIns(userVariables: Variables): Promise<StandIns> {
  const [smtp, twilio, discord] = await Promise.all([
    startSmtp({ keep: 0 }),
    startTwilio({ delivers: true }),
    startDiscord(),
  ]);
  return {
    smtp,
    twilio,
    discord,
    variables: {
      ...impatience,
      ...userVariables,
      SMTP_URL: smtp.url,
      SMTP_FROM: "Agent Outbox sandbox <outbox@sandbox.example>",
      TWILIO_API_URL: twilio.url,
      TWILIO_ACCOUNT_SID: twilio.accountSid,
      TWILIO_AUTH_TOKEN: twilio.authToken,
      TWILIO_FROM: "+12025550100",
      DISCORD_WEBHOOK_URL: discord.url,
      WATCHDOG_PING_URL: "none",
    },
    close: async () => {
      await Promise.all([smtp.close(), twilio.close(), discord.close()]);
    },
  };
}
