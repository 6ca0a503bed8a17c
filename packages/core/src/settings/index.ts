export * from "./accounts.ts";
export * from "./relay.ts";
export * from "./watchdog.ts";
