import { explainCause } from "@outbox/core/review";
import { sentence } from "../format.ts";

export function causeTitle(code: string): string {
  return sentence(explainCause(code).summary);
}

export function likelyFix({ code }: { code: string }): string {
  return explainCause(code).fix;
}
