export type { AllowedMentions, DiscordEmbed } from "./discord/payload.ts";
export { startDiscord } from "./discord/start.ts";
export type * from "./discord/types.ts";
export { Received } from "./received.ts";
export { startSmtp } from "./smtp/start.ts";
export type * from "./smtp/types.ts";
export { type SpecialAddress, specialAddresses } from "./special-addresses.ts";
export { startTwilio } from "./twilio/start.ts";
export type * from "./twilio/types.ts";
