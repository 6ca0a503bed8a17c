export * from "./following.ts";
export * from "./mail.ts";
export * from "./texts.ts";
