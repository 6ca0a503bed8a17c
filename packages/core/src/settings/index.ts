export * from "./accounts.ts";
export * from "./services.ts";
