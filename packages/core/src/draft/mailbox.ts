import type { Mailbox } from "../message.ts";
import { parseAddress } from "./address.ts";
import { limits } from "./limits.ts";
import { invalid, shown } from "./refusals.ts";
import { parseLine, withoutInvisibleMarks } from "./strings.ts";

const longestMailbox = limits.nameLength * 2 + limits.addressBytes * 2;
const closers: Record<string, string> = { '"': '"', "“": "”", "<": ">", "(": ")" };
const quoteFix =
  'Give each person an address, and put a name that has a comma or @ in quotes: "Rivera, Ana" <ana@example.com>.';

/** Exactly one address, with or without a name. */
export function parseMailbox(text: string, field = "address"): Mailbox {
  const [mailbox, another] = parseMailboxes(field, text);
  if (!mailbox || another) throw invalid(field, "must be exactly one mail address", "Write Ana <ana@example.com>.");
  return mailbox;
}

/** Reads a typed list. Unlike a header parser, it never drops or repairs a part that it does not understand. */
export function parseMailboxes(field: string, text: string): Mailbox[] {
  const line = withoutInvisibleMarks(parseLine(field, text, limits.recipients * longestMailbox)).replaceAll("＠", "@");
  if (!/[\s,;，；、"'`“<([]/.test(line)) return line ? [{ address: parseAddress(field, line) }] : [];
  return joinSplitNames(field, splitList(field, line)).flatMap((entry) => parseEntry(field, entry));
}

export function named(field: string, address: string, typedName: string): Mailbox {
  const name = parseLine(field, withoutInvisibleMarks(typedName), limits.nameLength).replace(/\s+/g, " ");
  return name && name.toLowerCase() !== address.toLowerCase() ? { address, name } : { address };
}

interface Piece {
  text: string;
  endsWithComma: boolean;
}

function splitList(field: string, line: string): Piece[] {
  const pieces: Piece[] = [];
  let start = 0;
  let closer: string | undefined;
  for (let at = 0; at <= line.length; at++) {
    const character = line[at] ?? ";";
    if (closer) {
      if (character === "\\" && closer === '"') at++;
      else if (character === closer) closer = undefined;
    } else if (",;，；、".includes(character)) {
      const text = line.slice(start, at).trim();
      if (text.length > longestMailbox) throw invalid(field, `has ${shown(text)}, which is too long`, "Shorten it.");
      if (text) pieces.push({ text, endsWithComma: character === "," });
      start = at + 1;
    } else closer = closers[character];
  }
  if (closer) throw invalid(field, `lacks a closing ${closer} in ${shown(line.slice(start))}`, `Add the ${closer}.`);
  return pieces;
}

/** `Rivera, Ana <ana@example.com>` is one person. A part that may be a second person, or a mistyped address, is refused. */
function joinSplitNames(field: string, pieces: Piece[]): string[] {
  const entries: string[] = [];
  let nameSoFar = "";
  for (const [index, { text, endsWithComma }] of pieces.entries()) {
    const next = pieces[index + 1]?.text;
    if (text.includes("@") || next === undefined) {
      entries.push(nameSoFar + text);
      nameSoFar = "";
      continue;
    }
    const nextName = next.includes("@") ? next.slice(0, Math.max(0, next.indexOf("<"))).trim() : next;
    const twoFullNames = text.includes(" ") && nextName.includes(" ");
    const misplaced = /[<"]|\w\.[a-z]{2}|\d{3}/.test(text) || nextName.startsWith('"');
    if (!endsWithComma || !nextName || twoFullNames || misplaced || nameSoFar.length > limits.nameLength) {
      throw invalid(field, `has ${shown(text)}, which may be part of a name or a recipient with no address`, quoteFix);
    }
    nameSoFar += `${text}, `;
  }
  return entries;
}

function parseEntry(field: string, typed: string): Mailbox[] {
  const entry = unquoted(typed);
  const address = (text: string): string => parseAddress(field, unquoted(text.trim()));

  // Links as Markdown and Slack write them.
  const link = /^\[([^\]]*)\]\((mailto:[^)]*)\)$/i.exec(entry);
  if (link) return [labelled(field, address(link[2] ?? ""), link[1] ?? "")];
  const slackLink = /^<(mailto:[^|>]*)\|([^>]*)>$/i.exec(entry);
  if (slackLink) return [labelled(field, address(slackLink[1] ?? ""), slackLink[2] ?? "")];

  const angled = /<([^<>]*)>(?:\.| ?\([^()@]*\))?$/.exec(entry);
  if (angled) return [labelled(field, address(angled[1] ?? ""), entry.slice(0, angled.index).trim())];

  const bracketed = /\(([^()]*)\)$/.exec(entry);
  if (bracketed) {
    const [before, inside = ""] = [entry.slice(0, bracketed.index).trim(), bracketed[1]];
    return [before.includes("@") ? labelled(field, address(before), inside) : labelled(field, address(inside), before)];
  }

  const words = entry.split(/\s+/).filter((word) => word !== "and" && word !== "&");
  const areAddresses = words.length > 0 && words.every((word) => /.@./.test(word));
  return (areAddresses ? words : [entry]).map((word) => ({ address: address(word) }));
}

/** A label that holds another address is most often a forgotten comma, unless quotes mark it as a name. */
function labelled(field: string, address: string, label: string): Mailbox {
  const name = unquoted(label);
  const mailbox = named(field, address, name);
  if (mailbox.name && name === label && /\S@\S|[<>]/.test(label)) {
    throw invalid(field, `has ${shown(label)} beside ${address}, which may be a name or another recipient`, quoteFix);
  }
  return mailbox;
}

function unquoted(text: string): string {
  if (/^"(?:[^"\\]|\\.)*"$/.test(text)) return text.slice(1, -1).replace(/\\(.)/g, "$1");
  return /^(?:'.*'|`.*`|“.*”)$/.test(text) ? text.slice(1, -1) : text;
}
