export { blockedDigest } from "./blocks.ts";
export type * from "./facts.ts";
export { lapseCheck } from "./lapses.ts";
export { describeSchedule, monitorName } from "./monitors.ts";
export { apiCheck, databaseCheck, noOutsidePing, schemaCheck } from "./oversight.ts";
export { brokenCheck, runChecks } from "./rules.ts";
export * from "./status.ts";
export { code, count, exactly, quote, utc } from "./wording.ts";
