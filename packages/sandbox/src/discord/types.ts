import type { HttpFault } from "../http.ts";
import type { Storing } from "../script.ts";
import type { StandIn, StandInOptions } from "../stand-in.ts";
import type { AllowedMentions, DiscordEmbed } from "./payload.ts";

export interface ReceivedPost {
  id: string;
  /** Empty when the post has only embeds. */
  content: string;
  embeds: DiscordEmbed[];
  allowedMentions: AllowedMentions | undefined;
  threadId: string | undefined;
  at: Date;
}

/** Only a request with the right token and a valid body reaches the script. */
export type DiscordStep =
  /** `execute` comes before the post is stored; `stored` after that, and before the answer. */
  { step: "execute" | "stored"; post: ReceivedPost } | { step: "get" };

export interface DiscordRateLimit {
  kind: "rate-limit";
  /** In seconds. */
  retryAfter: number;
  /** Leaves out the headers, so that only the body gives the wait. */
  bodyOnly?: boolean;
}

/** `deleted` answers this one request as a deleted webhook would. */
export type DiscordFault = (DiscordRateLimit | { kind: "deleted" } | HttpFault) & Storing;

export interface DiscordOptions extends StandInOptions<ReceivedPost, DiscordStep, DiscordFault> {
  /** The default id and token are fixed, so they outlive a restart. */
  id?: string;
  token?: string;
}

export interface DiscordStandIn extends StandIn<ReceivedPost, DiscordStep, DiscordFault> {
  readonly id: string;
  readonly token: string;
  /** What discord.js takes as `rest.api`. */
  readonly apiUrl: string;
}
