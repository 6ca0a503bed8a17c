import { oneLine } from "../text.ts";
import type { ReceiptStatus, RunEnding } from "./types.ts";
import { isNothing } from "./verdict.ts";

/** How much of a receipt is kept. */
export const receiptLimits = { items: 100, itemLength: 1000, tailLength: 2000 };

const longestLine = 4000;
/** Colours, and the other codes that a terminal acts on. */
const terminalCodes = /\p{Cc}\[[\d;?]*[A-Za-z]/gu;
const header = /^[\W_]*task[ _-]?receipt\b(?:[\W_]*$|\**\s*[:(#—–-]| for )|\btask receipt\**:\**$/i;
const footer = /^[\W_]*(?:end\b.{0,20}receipt|\/task[ _-]?receipt)/i;
const fence = /^\s*(?:`{3,}|~{3,})[^`]*$/;
/** Quotation marks, list marks, table edges and emoji before a line's words. */
const lead = /^(?:[\s>#*_`"'|•+✗✘\p{Extended_Pictographic}-]|\ufe0f|\d+[.)]\s)*/u;
const field = /^([a-z][a-z _-]{2,20}?)[*_`"']*\s*[:|](?:[*_]+(?=\s|$))?\s*(.*)$/i;
const bullet = /^\s*(?:[-*•]|\d+[.)])\s+|^\s{2,}/;
const placeholder = /^(?:<[^<>@]*>|\[[^[\]\d<>=]*\]|\{[^{}:]*\}|\.{3}|…)$/;
/** Without its colon, it has to be in capitals. */
const looseFailure = /^ASSERTION FAILED[*_`]*(?:\W*$|\s*[—–-]|\s*(?=\())/;
/** Narrower than `isNothing`, since "no new rows" is just what an assertion finds. */
const noFailure = /^\W*(?:none|n\/a)(?:\W*$|\s*[(—–]|\s-)|^(?:no|0|false|-)\.?$/i;
const saysFailed = [
  /^\W*fail(?:ed)?\b\s*(?:[:—–(-](?!\s*0(?:[,;]|$))|$)|(?:[:—–(>→]|\s-)\s*fail(?:ed)?\W*$/i,
  /[❌✗✘]|(?:^|\()FAIL(?:ED)?[\s:](?!\s*0(?:[,;)]|$))/,
];

const lists = {
  output: "outputs",
  evidence: "evidence",
  assertion: "assertions",
  issue: "issues",
} as const;
type List = (typeof lists)[keyof typeof lists];

/**
 * Finds the `TASK RECEIPT` block and the `ASSERTION FAILED:` lines in a job's output, as it streams by.
 * The last block counts, since a model may echo its instructions or correct itself.
 */
export class ReceiptReader {
  #partial = "";
  #block?: RunEnding;
  #finished?: RunEnding;
  /** The field that further lines add to. It is `bare` while its value is still to come. */
  #open?: { list: List; indent: number; bare: boolean; adjacent: boolean };
  #isFenced = false;
  /** The open field's value is a code block. */
  #isQuoting = false;
  #isInside = false;
  readonly #failures: string[] = [];

  write(chunk: string): void {
    const lines = (this.#partial + chunk).split(/\r?\n|\r(?!$)/);
    this.#partial = (lines.pop() as string).slice(0, longestLine);
    for (const line of lines) {
      if (this.#isInside || /receipt|assertion|```|~~~/i.test(line)) this.#read(line.slice(0, longestLine));
    }
  }

  end(): RunEnding {
    this.write("\n");
    const block = this.#block?.status ? this.#block : this.#finished;
    const marked = (block?.assertions ?? []).filter((line) => saysFailed.some((mark) => mark.test(line)));
    const failed = [...this.#failures, ...marked];
    return { ...block, ...(failed.length > 0 && { failedAssertions: failed.slice(0, receiptLimits.items) }) };
  }

  #read(raw: string): void {
    const line = raw.replace(terminalCodes, "").trimEnd();
    const words = line.replace(lead, "");
    const [, label = "", rest = ""] = field.exec(words) ?? [];
    const name = label.toLowerCase().replace(/[ _-]|s$/g, "");
    if (fence.test(line)) this.#passFence();
    if (name === "assertionfailed") this.#fail(rest);
    else if (looseFailure.test(words)) this.#fail(words.replace(looseFailure, ""));
    else if (header.test(words)) this.#begin();
    else if (!this.#isInside || !this.#block || fence.test(line)) return;
    else if (footer.test(line.trim())) this.#isInside = this.#block.status === undefined;
    else this.#readInside(this.#block, line, name, rest);
  }

  #readInside(block: RunEnding, line: string, name: string, value: string): void {
    const open = this.#open;
    const indent = line.search(/\S/);
    if (open && indent < 0) open.adjacent = false;
    // An item such as "- output: truncated" under `issues:` is no field.
    else if (open && (this.#isQuoting || (open.bare && indent > open.indent && bullet.test(line.trim()))))
      this.#add(block, open.list, line.replace(bullet, ""));
    else if (this.#take(block, name, value, indent)) return;
    else if (open && (bullet.test(line) || (open.bare && open.adjacent && !name)))
      this.#add(block, open.list, line.replace(bullet, ""));
    else if (line.replace(lead, "")) this.#open = undefined;
  }

  /** A fence opens or closes either a field's value or the whole receipt. */
  #passFence(): void {
    const wasQuoting = this.#isQuoting;
    this.#isFenced = !this.#isFenced;
    this.#isQuoting = this.#isInside && this.#isFenced && this.#open?.bare === true;
    if (wasQuoting) this.#open = undefined;
    else if (!this.#isQuoting && this.#block?.status !== undefined) this.#isInside = false;
  }

  #begin(): void {
    if (this.#block?.status) this.#finished = this.#block;
    this.#block = {};
    this.#open = undefined;
    this.#isQuoting = false;
    this.#isInside = true;
  }

  #fail(text: string): void {
    const what = clean(text) || oneLine(text, receiptLimits.itemLength);
    const isReal = !placeholder.test(what) && !noFailure.test(what);
    if (isReal && this.#failures.length < receiptLimits.items) this.#failures.push(what || "It did not say which.");
  }

  /** Returns whether the name is one of a receipt's. */
  #take(block: RunEnding, name: string, value: string, indent: number): boolean {
    const list = Object.hasOwn(lists, name) ? lists[name as keyof typeof lists] : undefined;
    if (list) this.#add(block, list, value);
    // A later line of the log may also begin with "status:".
    else if (name === "statu") block.status ??= readStatus(value);
    else if (name === "task") block.task = clean(value);
    else if (name === "handoff") block.handoff = isNothing(clean(value)) ? undefined : clean(value);
    else if (name === "cost") block.cost = readNumber(/\d[\d,]*(?:\.\d+)?/.exec(value)?.[0]);
    else if (name === "count") block.counts = readCounts(clean(value));
    else return false;
    this.#open = list && { list, indent, bare: /^$|:$/.test(clean(value)), adjacent: true };
    return true;
  }

  #add(block: RunEnding, list: List, value: string): void {
    const items = block[list] ?? [];
    block[list] = items;
    for (const item of splitList(clean(value))) {
      if (item && !placeholder.test(item) && items.length < receiptLimits.items) items.push(item);
    }
  }
}

export function parseReceipt(output: string): RunEnding {
  const reader = new ReceiptReader();
  reader.write(output);
  return reader.end();
}

/** Null for anything but one status, such as the template's `COMPLETE | PARTIAL`. */
export function readStatus(text: string): ReceiptStatus | null {
  const word = /(complete)d?|(partial)(?:ly[ _]completed?)?|(assertion[ _-]?failed)|(fail)(?:ed|ure)?/.source;
  const match = new RegExp(`^[^a-z]*(?:${word})(?![a-z])(?![*_\`"' ]*(?:[|/,]|or )\\W*(?:${word})(?![a-z]))`, "i").exec(
    text,
  );
  if (!match) return null;
  return match[1] ? "complete" : match[2] ? "partial" : match[3] ? "assertion_failed" : "failed";
}

/** A value without its comment, quotes or emphasis. A `#` that touches a word, as in `PR #42`, is part of it. */
function clean(value: string): string {
  const text = value.trim().replace(/\s*\|$|^[|>][+-]?$/, "");
  const quoted = /^(["'`“‘]|\*{1,2}|__)(.*?)(?:\1|[”’]),?\s*(?:#.*)?$/.exec(text);
  if (quoted && !quoted[2]?.includes(quoted[1] as string))
    return oneLine(unwrapped(quoted[2] as string), receiptLimits.itemLength);
  return oneLine(
    text.replace(/(?:^|\s)#(?:\s.*)?$|\s\s#.*$/, "").replace(/^\*\*|\*\*$/g, ""),
    receiptLimits.itemLength,
  );
}

function unwrapped(text: string): string {
  return /^(["'`])([^"'`]*)\1$/.exec(text)?.[2] ?? text;
}

/** `[a.txt, "b.txt"]`, as YAML writes a list. Brackets round plain words are a template's. */
function splitList(value: string): string[] {
  const inner = /^\[([^[\]]*[./"'\d][^[\]]*)\],?$/.exec(value)?.[1];
  return inner === undefined ? [value] : inner.split(/,\s*/).map(clean);
}

function readNumber(text: string | undefined): number | undefined {
  const number = Number(text?.replaceAll(",", ""));
  return number <= 1e9 ? number : undefined;
}

/** `rows=42, skipped: 3`, or `42 rows`. */
export function readCounts(text: string): Record<string, number> {
  const pairs = text.matchAll(
    /([a-z][\w-]{0,50})"?\s*[=:]\s*(\d+(?:,\d{3})*(?:\.\d+)?)|(\d+(?:,\d{3})*) ([a-z][\w-]{0,50})/gi,
  );
  const entries = [...pairs].map(([, name, number, before, after]) => [name ?? after, readNumber(number ?? before)]);
  return Object.fromEntries(entries.filter(([, number]) => number !== undefined).slice(0, receiptLimits.items));
}
