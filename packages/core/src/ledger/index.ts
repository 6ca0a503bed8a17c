export * from "./claims.ts";
export * from "./fields.ts";
export * from "./markdown.ts";
export * from "./receipt.ts";
export * from "./verdict.ts";
export * from "./wording.ts";
