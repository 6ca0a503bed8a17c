import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";

const linesShown = 12;

export function logSize(log: string): number {
  return statSync(log, { throwIfNoEntry: false })?.size ?? 0;
}

/** The last lines of those written since the log had `size` bytes. */
export async function lastLogLines(log: string, size = 0): Promise<string> {
  const text = (await readFile(log)).toString("utf8", size);
  return text.trimEnd().split("\n").slice(-linesShown).join("\n");
}
