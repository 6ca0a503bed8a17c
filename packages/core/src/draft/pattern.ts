import { domainToASCII } from "node:url";
import { parseRecipient } from "./recipients.ts";
import { invalid, shown } from "./refusals.ts";

/** A pattern of allowed recipients, in which `*` stands for anything. A bare domain or calling code means all of it. */
export function parsePattern(typed: string): string {
  const text = typed.trim().toLowerCase();
  if (text === "*") return text;
  const digits = text.replace(/[\s().-]/g, "");
  if (/^\+(\d*\*|\d{1,6})$/.test(digits)) return digits.replace(/\*?$/, "*");
  if (!text.includes("*") && /^\+|.@/.test(text)) return parseRecipient(text, "allow");

  const [, local, domain = ""] = /^(?:([^\s@,;]*)@)?([^\s@,;]+)$/.exec(text) ?? [];
  const ascii = domain === "*" ? domain : domainToASCII(domain);
  // `*example.com` would let in notexample.com.
  if (ascii === "*" || /^(\*\.)?([a-z0-9-]+\.)*[a-z][a-z0-9-]*$/.test(ascii)) return `${local || "*"}@${ascii}`;
  throw invalid(
    "allow",
    `has ${shown(typed)}, which is not a pattern`,
    "Write an address, a number, *@example.com, *@*.example.com, +44* or *.",
  );
}
