import { explain } from "@outbox/core";
import type { ReviewGroup } from "@outbox/core/review";
import { sentence } from "../format.ts";

/** A code that has no explanation still reads as words. */
export function causeTitle(code: string): string {
  return sentence(explain(code).summary.replaceAll("_", " "));
}

export function likelyFix({ code, state }: Pick<ReviewGroup, "code"> & { state: string }): string {
  const { summary, fix } = explain(code);
  return summary === code && state === "held" ? "Read it, and approve it only if it should go out as it is." : fix;
}
