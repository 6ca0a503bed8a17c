import { greeting } from "./content-patterns.ts";

// An unclosed block runs to the end of the text, so that it is scanned only once.
const markdownCode = /(```|~~~(?=\w*\r?\n))[\s\S]*?(?:\1|$)|`[^`\n]{1,500}`/g;
const htmlCode = /<(style|script|pre|code|kbd|samp)\b[\s\S]*?(?:<\/\1>|$)|<!--[\s\S]*?(?:-->|$)/gi;

const signsOfCode = [
  /\) ?=>|=> ?(?:[{[("'`]|\w+[.(]\w)|[=!]==|&&|\) ?\{|\w\(["'`/{[]|["'`)\]}]\);/,
  /\b(?:const|let|var) [\w{[]|^\s*[\w.$]+ \+?= \S/,
  /^\s*(?:\$ |\/\/ |(?:echo|printf|curl|sed|awk|tr|grep|export|git|npm|npx|docker) )/,
  // A line of JSON or YAML. A capitalised label, as in "Name: …", is prose.
  /^\s*(?:- )?[a-z][\w.-]*: |"[\w.-]+": ?["{[\d]/,
];
const opensALetter = new RegExp(`^(?:\\w+: )?${greeting}`);
const reach = 100;

/** The filler has the same length, so that positions still fit the original. */
export function maskMatches(text: string, pattern: RegExp): string {
  return text.replace(pattern, (match) => "\0".repeat(match.length));
}

export function maskCode(text: string, format: "text" | "html"): string {
  return maskMatches(text, format === "html" ? htmlCode : markdownCode);
}

/** Whether the line around a spot reads as code that nobody marked up. */
export function isInCodeLine(text: string, start: number, end: number): boolean {
  const before = text.slice(Math.max(0, start - reach), start);
  const [after] = text.slice(end, end + reach).split("\n", 1);
  const line = `${before.slice(before.lastIndexOf("\n") + 1)}_${after}`;
  return !opensALetter.test(line) && signsOfCode.some((sign) => sign.test(line));
}
