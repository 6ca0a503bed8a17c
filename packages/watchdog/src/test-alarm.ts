import { hostname } from "node:os";
import { formatDuration, SetupError } from "@outbox/core";
import { code } from "@outbox/core/health";
import type { WatchdogSettings } from "@outbox/core/settings";
import { Discord } from "./discord.ts";
import { colors, consoleLink, fit, toPost } from "./embed.ts";

/** Posts as a real alarm would, mention included. It needs no database, and throws unless Discord returns the message. */
export async function postTestAlarm(
  { webhook, mention, publicUrl }: WatchdogSettings,
  sandbox: boolean,
): Promise<void> {
  if (!webhook) throw new SetupError("DISCORD_WEBHOOK_URL is not set, so there is nowhere to post a test alarm.");
  const origin = { sandbox, publicUrl };
  const description = fit([
    `Someone ran ${code("outbox watchdog --test")} on ${code(hostname())}. Real alarms will arrive here, like this one.`,
    ...consoleLink(origin, "/"),
  ]);
  const discord = await Discord.open(webhook, mention);
  const delivery = await discord.post(
    toPost([{ title: "Test alarm", description, color: colors.amber }], true, origin),
  );
  discord.close();
  if (delivery.result === "rate limited") {
    throw new Error(`Discord asks for a pause. Try again in ${formatDuration(delivery.waitMs)}.`);
  }
  if (delivery.result !== "posted") throw new Error(delivery.fault.message);
}
