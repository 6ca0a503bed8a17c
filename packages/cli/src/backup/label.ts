import { Refusal } from "@outbox/core";

/** What a backup says about itself in its first line, so that a restore can refuse it before touching anything. */
export interface Label {
  version: number;
  sandbox: boolean;
  takenAt: string;
}

const opening = "-- Agent Outbox backup ";

export function labelLine(label: Label): string {
  return `${opening}${JSON.stringify(label)}\n`;
}

export function readLabel(start: string, file: string): Label {
  if (start.startsWith(opening)) return JSON.parse(start.slice(opening.length, start.indexOf("\n")));
  throw new Refusal("invalid", `${file} was not written by outbox backup.`);
}
