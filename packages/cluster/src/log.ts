import { statSync } from "node:fs";
import { copyFile, readFile, truncate } from "node:fs/promises";

const linesShown = 12;
const mostBytes = 5_000_000;

export function logSize(log: string): number {
  return statSync(log, { throwIfNoEntry: false })?.size ?? 0;
}

/** The last lines of those written since the log had `size` bytes. */
export async function lastLogLines(log: string, size = 0): Promise<string> {
  const text = (await readFile(log)).toString("utf8", size);
  return text.trimEnd().split("\n").slice(-linesShown).join("\n");
}

/** Keeps one older log. The server appends through a descriptor that it never reopens, so the file is emptied in place. */
export async function rotateLog(log: string): Promise<void> {
  if (logSize(log) <= mostBytes) return;
  // A full disk has no room for the copy, and is when emptying the log helps most.
  await copyFile(log, `${log}.1`).catch(() => {});
  await truncate(log);
}
