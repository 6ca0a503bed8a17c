export * from "./monitors.ts";
export * from "./pings.ts";
