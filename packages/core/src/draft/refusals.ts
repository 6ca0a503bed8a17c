import { Refusal } from "../refusal.ts";
import { oneLine } from "../text.ts";
import { limits } from "./limits.ts";

/** The message is the field's name followed by `problem`. */
export function invalid(field: string, problem: string, fix: string): Refusal {
  return new Refusal("invalid", `${field} ${problem}.`, { field, fix });
}

export function tooLarge(field: string): Refusal {
  return new Refusal("too_large", `${field} takes the mail past ${limits.mailBytes / 2 ** 20} MB.`, {
    field,
    fix: "Send a link to large content instead.",
  });
}

/** Refusals are stored and logged, so the caller's text enters them short and clean. */
export function shown(text: string): string {
  return `"${oneLine(text, 80)}"`;
}
