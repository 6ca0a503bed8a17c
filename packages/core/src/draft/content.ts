import type { Draft } from "../message.ts";
import { type ContentCheck, contentChecks } from "../policy.ts";
import { oneLine } from "../text.ts";
import { isInCodeLine, maskCode, maskMatches } from "./code-samples.ts";
import {
  escapedNewlines,
  escapedParagraphs,
  modelMarkers,
  placeholders,
  silenceTokens,
  windowsPaths,
} from "./content-patterns.ts";
import { shown } from "./refusals.ts";

export interface ContentFault {
  check: ContentCheck;
  field: "to" | "subject" | "text" | "html";
  /** Shows the spot. */
  message: string;
  fix: string;
}

interface Check {
  what: string;
  fix: string;
  /** `prose` is `text` with its marked-up code masked. */
  find(prose: string, text: string): RegExpExecArray | undefined;
}

const checks: Record<ContentCheck, Check> = {
  placeholder: {
    what: "an unfilled placeholder",
    fix: "Put the real value there, or remove it. If it is meant literally, mark it as code.",
    find: (prose) => firstInProse(placeholders, prose),
  },
  "escaped-newline": {
    what: "a backslash and an n in place of a line break",
    fix: "Use real line breaks: the text was escaped twice. If it is meant literally, mark it as code.",
    find(prose, text) {
      if (!prose.includes("\\n")) return undefined;
      const pattern = text.trim().includes("\n") ? escapedParagraphs : escapedNewlines;
      return firstInProse(pattern, maskMatches(prose, windowsPaths));
    },
  },
  "control-token": {
    what: "a model's control token",
    // Stripping the token would send the private remark that it was meant to hold back.
    fix: "If nothing should be sent, make no draft. Otherwise write it again with only what the recipient should read.",
    find: (prose, text) => silenceTokens.exec(text) ?? firstInProse(modelMarkers, prose),
  },
};

/** What models get wrong in a valid draft: the first fault of each check in each field. */
export function checkContent({ envelope, body }: Draft): ContentFault[] {
  const faults: ContentFault[] = [];
  const { to, subject } = envelope;
  const fields = {
    to: to
      .map(({ name }) => name ?? "")
      .join("\n")
      .trim(),
    subject,
    text: body.text,
    html: body.html,
  };
  for (const [field, text] of Object.entries(fields) as [ContentFault["field"], string | undefined][]) {
    if (!text) continue;
    const prose = maskCode(text, field === "html" ? "html" : "text");
    for (const check of contentChecks) {
      const { what, fix, find } = checks[check];
      const spot = find(prose, text);
      if (spot) faults.push({ check, field, message: `${field} has ${what}: ${describeSpot(text, spot)}.`, fix });
    }
  }
  return faults;
}

function firstInProse(pattern: RegExp, prose: string): RegExpExecArray | undefined {
  pattern.lastIndex = 0;
  for (let match = pattern.exec(prose); match; match = pattern.exec(prose)) {
    if (!isInCodeLine(prose, match.index, pattern.lastIndex)) return match;
  }
  return undefined;
}

function describeSpot(text: string, { index, 0: found }: RegExpExecArray): string {
  const around = text.slice(Math.max(0, index - 25), index + found.length + 25);
  return `${shown(found)} in "${oneLine(around)}"`;
}
