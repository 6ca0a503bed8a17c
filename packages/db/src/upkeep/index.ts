export * from "./backups.ts";
export * from "./forget.ts";
export * from "./retention.ts";
