// Whatever needs a library has an entry point of its own, so that short commands start quickly.

export * from "./check.ts";
export * from "./duration.ts";
export * from "./ledger/types.ts";
export * from "./log.ts";
export * from "./meanings.ts";
export * from "./message.ts";
export * from "./new-draft.ts";
export * from "./pacing.ts";
export * from "./policy.ts";
export * from "./reasons.ts";
export * from "./refusal.ts";
export * from "./secret.ts";
export * from "./service.ts";
export * from "./settings/common.ts";
export * from "./settings/environment.ts";
export * from "./text.ts";
