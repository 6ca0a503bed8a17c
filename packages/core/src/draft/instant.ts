import { invalid, shown } from "./refusals.ts";

const isoTime =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?(?:(Z|UTC)|([+-]\d\d)(?::?(\d\d))?)?)?$/i;
const afterLastYear = Date.UTC(10_000, 0);

/** An ISO 8601 time with an offset, as the same instant in UTC. */
export function parseInstant(field: string, text: string): string {
  const refuse = (problem: string): Error =>
    invalid(field, `is ${shown(text)}, which ${problem}`, "Write 2027-03-01T09:00:00Z or 2027-03-01T09:00:00+01:00.");
  const [, day, minute, second = "00", fraction = "", utc, offsetHours, offsetMinutes = "00"] =
    isoTime.exec(text.trim()) ?? [];
  if (!day) throw refuse("is not an ISO 8601 time");
  if (!utc && !offsetHours) throw refuse("has no time zone, so it is ambiguous");

  const wallClock = `${day}T${minute}:${second}.${fraction.padEnd(3, "0").slice(0, 3)}`;
  const instant = Date.parse(`${wallClock}${utc ? "Z" : `${offsetHours}:${offsetMinutes}`}`);
  // Date.parse turns 30 February into a day in March.
  if (Number.isNaN(instant) || !new Date(`${wallClock}Z`).toISOString().startsWith(day)) throw refuse("does not exist");
  if (instant < 0 || instant >= afterLastYear) throw refuse("is outside the years 1970 to 9999");
  return new Date(instant).toISOString();
}
