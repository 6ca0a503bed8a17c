import type { Refusal } from "../refusal.ts";
import { oneLine } from "../text.ts";
import { invalid } from "./refusals.ts";

/** What other mail and SMS interfaces call each field, in lower case without punctuation. */
const otherNames: Record<string, string[]> = {
  to: ["recipient", "recipients", "email", "address", "toemail", "phone", "phonenumber", "number"],
  subject: ["title", "subjectline"],
  text: ["body", "message", "content", "textbody", "bodytext", "plaintext", "markdown"],
  html: ["htmlbody", "bodyhtml", "htmlcontent"],
  attachments: ["attachment", "files"],
  inReplyTo: ["threadid", "messageid"],
  key: ["idempotencykey", "id"],
  kind: ["category", "tag"],
  channel: ["type"],
  sendAt: ["scheduledat", "sendafter", "schedule", "date"],
  expiresAt: ["expires", "expiry", "ttl"],
  run: ["runid"],
  metadata: ["meta", "tags"],
  filename: ["name"],
  contentType: ["type", "mimetype"],
  content: ["data", "base64", "path", "href", "url", "file"],
};

/** `prefix` is the path of the object that holds the field, and `known` lists that object's fields. */
export function unknownField(prefix: string, name: string, known: string[]): Refusal {
  const printable = oneLine(name, 60);
  return invalid(`${prefix}${printable || '""'}`, "is not a known field", suggest(printable, known));
}

function suggest(name: string, known: string[]): string {
  const bare = name.toLowerCase().replace(/[^a-z0-9]/g, "");
  if (/^(from|sender)/.test(bare)) {
    return "Remove it: the sender comes from the account. Choose one with account, or set replyTo.";
  }
  const likely =
    known.find((field) => field.toLowerCase() === bare || otherNames[field]?.includes(bare)) ??
    known.find((field) => isTypoOf(bare, field.toLowerCase()));
  if (likely === "content") return "Use content, with the file's bytes in base64.";
  return likely ? `Use ${likely}.` : `Remove it. The fields are: ${known.join(", ")}.`;
}

/** True if they differ only in one stretch of at most two letters. */
function isTypoOf(typed: string, field: string): boolean {
  const shorter = Math.min(typed.length, field.length);
  let start = 0;
  while (start < shorter && typed[start] === field[start]) start++;
  let end = 0;
  while (start + end < shorter && typed.at(-1 - end) === field.at(-1 - end)) end++;
  return start + end >= Math.max(2, typed.length - 2, field.length - 2);
}
