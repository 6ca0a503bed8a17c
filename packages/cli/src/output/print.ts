import { styleText } from "node:util";

type Style = "bold" | "dim" | "red" | "green" | "yellow";

/** Printed with a style. Everything else is plain text, so that users' words can never carry terminal codes. */
export interface Styled {
  text: string;
  style: Style;
}

export type Line = string | Styled | (string | Styled)[];

const controls = /[^\P{Cc}\t]|[\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

function escapeControls(text: string): string {
  return text.replace(controls, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function render(line: Line, stream: NodeJS.WriteStream): string {
  if (typeof line === "string") return escapeControls(line);
  if (Array.isArray(line)) return line.map((part) => render(part, stream)).join("");
  return styleText(line.style, escapeControls(line.text), { stream });
}

/** One line of JSON with --json, and otherwise the lines for a person. */
export function print({ json }: { json: boolean }, data: unknown, lines: () => Line[]): void {
  const output = json ? [escapeControls(JSON.stringify(data))] : lines().map((line) => render(line, process.stdout));
  if (output.length > 0) process.stdout.write(`${output.join("\n")}\n`);
}

export function printError(...lines: Line[]): void {
  process.stderr.write(`${lines.map((line) => render(line, process.stderr)).join("\n")}\n`);
}

export function heading(text: string): Styled {
  return { text, style: "bold" };
}

export function dim(text: string): Styled {
  return { text, style: "dim" };
}

export function indent(lines: Line[]): Line[] {
  return lines.map((line) => ["  ", line].flat());
}

/** Aligns columns. The last is not padded, so it may be long. */
export function table(rows: (string | Styled)[][]): Line[] {
  const width = (cell: string | Styled = ""): number =>
    escapeControls(typeof cell === "string" ? cell : cell.text).length;
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, width(cell));
  return rows.map((row) =>
    row.flatMap((cell, column) =>
      column === row.length - 1 ? [cell] : [cell, " ".repeat((widths[column] ?? 0) - width(cell) + 2)],
    ),
  );
}

export function shortTime(time: string | Date): string {
  return `${new Date(time).toISOString().slice(0, 19).replace("T", " ")}Z`;
}
