import { Cron, CronDate, CronPattern } from "croner";
import { describeError } from "../text.ts";

const dialect = { mode: "5-or-6-parts", sloppyRanges: true } as const;

/** The zone's name as the tz database spells it, if there is such a zone. */
export function findTimeZone(name: string): string | undefined {
  try {
    const { timeZone } = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions();
    // Intl also swaps a current name for an older one, such as Kiev for Kyiv.
    return timeZone.toLowerCase() === name.toLowerCase() ? timeZone : name;
  } catch {
    return undefined;
  }
}

/** A crontab's five fields, or six with seconds first, in a time zone. The host's own zone plays no part. */
export class Timetable {
  readonly #cron: Cron;
  readonly #pattern: CronPattern;
  readonly #zone: string;

  /** Throws, in words for the user, unless the expression has a time still to come. */
  constructor(expression: string, zone: string) {
    const fields = expression.split(/\s+/);
    // With a question mark, six fields may as well end in a year as start with seconds.
    const ambiguous = fields.length === 6 && expression.includes("?");
    if (ambiguous || !(fields.length === 5 || fields.length === 6 || /^@\w+$/.test(expression))) {
      throw new Error("It needs five fields: minute, hour, day of the month, month and day of the week.");
    }
    // Cron wants either day field to match, unless one of them starts with a star.
    const domAndDow = [fields.at(-3), fields.at(-1)].some((field) => field?.startsWith("*"));
    try {
      this.#pattern = new CronPattern(expression, zone, dialect);
      this.#cron = new Cron(expression, { ...dialect, timezone: zone, domAndDow });
    } catch (cause) {
      throw new Error(describeError(cause).replace(/^CronPattern: /, ""), { cause });
    }
    this.#zone = zone;
    this.next(Date.now());
  }

  next(after: number): number {
    const next = this.#cron.nextRun(new Date(after));
    if (!next) throw new Error("No date ever matches it.");
    return next.getTime();
  }

  /**
   * The next time by which any scheduler has run the job. They disagree on the nights when clocks change, so a time
   * that is skipped is not expected at all, and one that comes twice is expected by its second coming.
   */
  nextCertain(after: number): number {
    let time = this.next(after);
    if (!this.#pattern.isFixedTime) return time;
    const { hour, minute } = this.#wallClock(time);
    if (!this.#pattern.hour[hour] || !this.#pattern.minute[minute]) time = this.next(time);
    const shows = (at: number): string => `${this.#wallClock(at).hour}:${this.#wallClock(at).minute}`;
    return [time + 3_600_000, time + 1_800_000].find((later) => shows(later) === shows(time)) ?? time;
  }

  /** Between two of its times of day, so that it does not vary with the date. */
  shortestGapMs(): number {
    const [hours = [], minutes = [], seconds = []] = (["hour", "minute", "second"] as const).map((field) =>
      this.#pattern[field].flatMap((matches, value) => (matches ? [value] : [])),
    );
    const times = hours.flatMap((hour) =>
      minutes.flatMap((minute) => seconds.map((second) => (hour * 60 + minute) * 60 + second)),
    );
    const lastOfYesterday = (times.at(-1) ?? 0) - 86_400;
    return (
      1000 * times.reduce((gap, time, index) => Math.min(gap, time - (times[index - 1] ?? lastOfYesterday)), 86_400)
    );
  }

  #wallClock(time: number): CronDate {
    return new CronDate(new Date(time), this.#zone);
  }
}
