import { formatDuration } from "../duration.ts";
import { oneLine } from "../text.ts";
import { ageMs, type Facts } from "./facts.ts";

const phoneNumbers = /\+?\b\d{7,15}\b|\+\d[\d ().-]{5,18}\d|(?:\(\d{3}\) ?|\b\d{3}[ .-])\d{3}[ .-]\d{4}\b/g;

/** Alarms are read by more people than the outbox is, so addresses and numbers are masked wherever they appear. */
export function maskRecipients(text: string): string {
  return text
    .replace(/([^\s<>()[\]"',;:@])[^\s<>()[\]",;:@]*@(?=[^\s@])/gu, "$1***@")
    .replace(phoneNumbers, (number) => `***${number.replace(/\D/g, "").slice(-4)}`);
}

/** Between backticks, text cannot mention, link or format. */
export function code(text: string, limit = 300): string {
  return `\`${oneLine(text, limit).replaceAll("`", "'") || " "}\``;
}

/** For words that came from outside. An echoed header may be encoded or cut short, so all that follows it goes. */
export function quote(text: string): string {
  return code(maskRecipients(oneLine(text, 1000)).replace(/\b(subject:).*/i, "$1 …"));
}

export function count(number: number, one: string, many = `${one}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

export function ago(facts: Facts, time: string): string {
  const age = ageMs(facts, time);
  return age < -1000 ? `${formatDuration(-age)} in the future` : `${formatDuration(Math.max(0, age))} ago`;
}

export function some(names: string[], most = 5): string {
  const shown = names.slice(0, most).map((name) => code(name));
  return names.length > most ? `${shown.join(", ")} and ${names.length - most} more` : shown.join(", ");
}

/** For a finding that lasts: an age would be out of date by the time that it is read. */
export function utc(time: string | number): string {
  return `${new Date(time).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

/** Unlike `formatDuration`, it does not round, so a setting reads as it was given. */
export function exactly(ms: number): string {
  const units = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 });
  const [unit, size] = units.find(([, size]) => ms >= size && ms % size === 0) ?? ["s", 1000];
  return `${ms / size}${unit}`;
}
