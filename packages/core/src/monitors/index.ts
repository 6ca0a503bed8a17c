export * from "./cron.ts";
export type * from "./monitor.ts";
export * from "./schedule.ts";
