// Whatever needs a library has an entry point of its own, so that short commands start quickly.
export * from "./duration.ts";
export * from "./log.ts";
export * from "./message.ts";
export * from "./refusal.ts";
export * from "./secret.ts";
export * from "./text.ts";
