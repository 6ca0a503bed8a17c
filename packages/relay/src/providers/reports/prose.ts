import { domainToASCII } from "node:url";
import { untyped } from "./fields.ts";

/** Where Exim, Gmail, qmail and Exchange stop explaining, and quote the mail. */
const startOfOriginal =
  /^(?:-{2,} ?(?:This is a copy of|Original message|Below this line is a copy).*|Original message headers:)\s*$/im;

const addressLine = /^\s{0,8}<?([^\s<>@]{1,64}@[^\s<>@:]{1,255})>?(?::(.*)|\s*)$/;

export function splitAtOriginal(text: string): [explanation: string, original: string] {
  const marker = startOfOriginal.exec(text);
  if (!marker) return [text, ""];
  // Exim adds a second line of dashes when it has cut the body.
  return [text.slice(0, marker.index), text.slice(marker.index + marker[0].length).replace(/^\s*-{2,}.*/, "")];
}

/** As the outbox stores it: in lower case, with an ASCII domain. */
export function readAddress(value: string): string {
  const bare = (/<([^<>]*)>/.exec(value)?.[1] ?? untyped(value))
    // RFC 6533 writes letters beyond ASCII in this way.
    .replace(/\\x\{([0-9a-f]{2,5})\}/gi, (_, hex) => String.fromCodePoint(Number.parseInt(hex, 16)))
    .replace(/[\p{Cc}\p{Cs}]/gu, "")
    .trim()
    .toLowerCase();
  const at = bare.lastIndexOf("@") + 1;
  return at > 0 ? bare.slice(0, at) + domainToASCII(bare.slice(at)) : bare;
}

/** What the part for people says under each address that starts a line, up to the next empty line. */
export function explanationsByAddress(explanation: string): Map<string, string> {
  const found = new Map<string, string>();
  let current: string | undefined;
  for (const line of explanation.split(/\r?\n/)) {
    const [, address, rest = ""] = addressLine.exec(line) ?? [];
    if (address) {
      current = readAddress(address);
      found.set(current, rest);
    } else if (current && line.trim()) found.set(current, `${found.get(current)} ${line.trim()}`.trim());
    else if (current && found.get(current)) current = undefined;
  }
  return found;
}
