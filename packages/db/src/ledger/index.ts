export * from "./decisions.ts";
export * from "./journal.ts";
export * from "./reports.ts";
export * from "./runs.ts";
export * from "./tasks.ts";
