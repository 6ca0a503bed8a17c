import { parseDuration } from "../duration.ts";
import { Refusal } from "../refusal.ts";
import { describeError } from "../text.ts";
import { findTimeZone, Timetable } from "./cron.ts";
import type { Monitor, MonitorRequest } from "./monitor.ts";

export type Schedule = Pick<Monitor, "everyMs" | "cron" | "tz" | "graceMs">;

const hour = 3_600_000;
const longestMs = 366 * 24 * hour;
/** A job's clock may run this far ahead of the database's. */
const earliestMs = 60_000;

export const slugPattern = /^[a-z0-9_-]{1,100}$/;

/** What `?create=1` gives, as at Healthchecks.io. */
export const defaultSchedule: Schedule = { everyMs: 24 * hour, cron: null, tz: null, graceMs: hour };

export function parseSchedule({ every, cron, tz, grace }: Omit<MonitorRequest, "slug">): Schedule {
  const graceMs = grace === undefined ? undefined : readSpan("grace", grace, 0);
  if (every !== undefined && cron === undefined) {
    if (tz !== undefined) throw invalid("tz", "An interval has no time zone.", "Leave tz out, or give cron.");
    const everyMs = readSpan("every", every, 100);
    return { everyMs, cron: null, tz: null, graceMs: graceMs ?? everyMs };
  }
  if (cron === undefined || every !== undefined) {
    throw invalid("every", "A monitor has either an interval or a cron expression.", "Give one of every and cron.");
  }
  // A guess would be hours out, and alarm every day.
  const zone = tz === undefined ? undefined : findTimeZone(tz.trim());
  if (!zone) {
    const problem = tz === undefined ? "A cron expression needs its time zone." : "The time zone is not known.";
    throw invalid("tz", problem, "Give the zone of the job's host as tz, such as UTC or America/New_York.");
  }
  const expression = cron.trim().replace(/\s+/g, " ");
  try {
    const timetable = new Timetable(expression, zone);
    return { everyMs: null, cron: expression, tz: zone, graceMs: graceMs ?? Math.min(hour, timetable.shortestGapMs()) };
  } catch (error) {
    const problem = `The cron expression cannot be used. ${describeError(error)}`;
    throw invalid("cron", problem, 'Give the times without the command, such as "0 4 * * *".');
  }
}

/** When the first run should report, for a monitor that is registered now. */
export function firstDue({ everyMs, cron, tz }: Omit<Schedule, "graceMs">, now: number): number {
  return cron && tz ? new Timetable(cron, tz).nextCertain(now) : now + (everyMs ?? 0);
}

/** When the following run should report. A report that comes just before its time counts for that time. */
export function nextDue(schedule: Omit<Schedule, "graceMs">, reportedAt: number): number {
  if (!schedule.cron || !schedule.tz) return firstDue(schedule, reportedAt);
  const timetable = new Timetable(schedule.cron, schedule.tz);
  const upcoming = timetable.next(reportedAt);
  const isEarly = upcoming - reportedAt <= Math.min(earliestMs, (timetable.next(upcoming) - upcoming) / 4);
  return timetable.nextCertain(isEarly ? upcoming : reportedAt);
}

function readSpan(field: string, text: string, leastMs: number): number {
  const ms = parseDuration(text);
  if (ms !== undefined && ms >= leastMs && ms <= longestMs) return ms;
  throw invalid(
    field,
    `${field} must be a duration from ${leastMs}ms to 366d.`,
    "Give it a unit, as in 90s, 5m or 24h.",
  );
}

function invalid(field: string, message: string, fix: string): Refusal {
  return new Refusal("invalid", message, { field, fix });
}
