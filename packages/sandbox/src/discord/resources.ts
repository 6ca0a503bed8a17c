import type { ReceivedPost } from "./types.ts";

const name = "sandbox";
const guildId = "100000000000000002";
const channelId = "100000000000000003";
const discordEpoch = Date.UTC(2015, 0);
let increment = 0;

/** An id as Discord makes them: milliseconds since its epoch above 22 bits that tell apart ids of one moment. */
export function snowflake(at: Date): string {
  increment = (increment + 1) % 4096;
  return String((BigInt(at.getTime() - discordEpoch) << 22n) | BigInt(increment));
}

export function webhookResource(id: string, token: string): Record<string, unknown> {
  return { id, type: 1, name, avatar: null, guild_id: guildId, channel_id: channelId, application_id: null, token };
}

export function messageResource(webhookId: string, post: ReceivedPost): Record<string, unknown> {
  return {
    id: post.id,
    type: 0,
    channel_id: post.threadId ?? channelId,
    webhook_id: webhookId,
    author: { id: webhookId, username: name, discriminator: "0000", avatar: null, bot: true },
    content: post.content,
    embeds: post.embeds.map((embed) => ({ ...embed, type: "rich" })),
    timestamp: post.at.toISOString(),
    edited_timestamp: null,
    attachments: [],
    mentions: [],
    mention_roles: [],
    mention_everyone: false,
    pinned: false,
    tts: false,
    flags: 0,
  };
}
