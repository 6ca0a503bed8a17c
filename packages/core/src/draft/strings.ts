import { invalid } from "./refusals.ts";

// Copying from contact cards and web pages brings these along unseen. Joiners stay: names and emoji need them.
const invisibleMarks = /[\u00ad\u200b\u2060\ufeff\p{Bidi_Control}]/gu;

export function withoutInvisibleMarks(text: string): string {
  return text.replace(invisibleMarks, "");
}

export function isBlank(text: string): boolean {
  return !/[^\s\p{Cf}]/u.test(text);
}

/** Postgres stores neither a NUL nor half of a surrogate pair. */
export function requireStorable(field: string, text: string): void {
  const at = text.search(/[\0\p{Cs}]/u);
  if (at < 0) return;
  throw text[at] === "\0"
    ? invalid(field, `has a NUL character at position ${at}`, "Remove it. Binary data belongs in an attachment.")
    : invalid(field, `has half of a character at position ${at}`, "Cut text between characters, not inside an emoji.");
}

export function requireLength(field: string, text: string, limit: number): void {
  if (text.length > limit) {
    throw invalid(field, `has ${text.length} characters; the limit is ${limit}`, `Shorten it to ${limit} characters.`);
  }
}

/** Trimmed text that can neither end a header nor start another. */
export function parseLine(field: string, text: string, limit: number): string {
  const line = text.trim();
  requireLength(field, line, limit);
  if (!/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]/u.test(line)) return line;
  requireStorable(field, line);
  if (/[\n\r\u0085\u2028\u2029]/.test(line)) throw invalid(field, "has a line break", "Write it on one line.");
  const spaced = line.replaceAll("\t", " ");
  if (/\p{Cc}/u.test(spaced)) throw invalid(field, "has a control character", "Remove it.");
  return spaced;
}
