import { firstDue, nextDue, parseSchedule } from "@outbox/core/monitors";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";

afterEach(() => vi.unstubAllEnvs());

const at = Date.parse;
const newYork = (cron, grace = "5m") => parseSchedule({ cron, tz: "America/New_York", grace });

/** Whether each beat came by the deadline that the one before it set. */
function onTime(schedule, beats) {
  return beats.slice(1).every((beat, index) => beat <= nextDue(schedule, beats[index]) + schedule.graceMs);
}

test("an interval monitor is stale at twice its period, counted from registration", () => {
  const schedule = parseSchedule({ every: "60s" });
  expect(firstDue(schedule, 1000) + schedule.graceMs).toBe(121_000);
});

test("a 60 s job that beats 59 to 62 s apart is never late", () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 59_000, max: 62_000 }), { minLength: 50, maxLength: 50 }), (gaps) => {
      let time = at("2027-03-01T00:00:00Z");
      const beats = gaps.map((gap) => {
        time += gap;
        return time;
      });
      expect(onTime(parseSchedule({ every: "60s" }), beats)).toBe(true);
      expect(onTime(parseSchedule({ cron: "* * * * *", tz: "UTC" }), beats)).toBe(true);
    }),
    { seed: 20270104, numRuns: 20 },
  );
});

test.for([
  ["03:59:57", "2027-03-02T04:00:00Z"],
  ["04:00:03", "2027-03-02T04:00:00Z"],
  ["03:30:00", "2027-03-01T04:00:00Z"],
])("after a beat at %s, `0 4 * * *` is next due at %s", ([time, due]) => {
  expect(nextDue(parseSchedule({ cron: "0 4 * * *", tz: "UTC" }), at(`2027-03-01T${time}Z`))).toBe(at(due));
});

describe.for(["Australia/Sydney", "UTC", "America/New_York"])("on a host in %s", (zone) => {
  test.for([
    ["runs when the clocks jump", "30 2 * * *", ["03-13T07:30", "03-14T07:00", "03-15T06:30"], true],
    ["runs an hour late", "30 2 * * *", ["03-13T07:30", "03-14T07:30", "03-15T06:30"], true],
    ["skips the night", "30 2 * * *", ["03-13T07:30", "03-15T06:30"], true],
    ["misses the next night too", "30 2 * * *", ["03-13T07:30", "03-15T07:30"], false],
    ["runs the first time", "30 1 * * *", ["11-06T05:30", "11-07T05:30", "11-08T06:30"], true],
    ["runs the second time", "30 1 * * *", ["11-06T05:30", "11-07T06:30", "11-08T06:30"], true],
    ["runs both times", "30 1 * * *", ["11-06T05:30", "11-07T05:30", "11-07T06:30", "11-08T06:30"], true],
    ["runs neither time", "30 1 * * *", ["11-06T05:30", "11-08T06:30"], false],
  ])("a New York job that %s (%s)", ([, cron, beats, expected]) => {
    vi.stubEnv("TZ", zone);
    const times = beats.map((beat) => at(`2027-${beat}:02Z`));
    expect(onTime(newYork(cron), times)).toBe(expected);
  });
});

test("day fields combine as cron's do", () => {
  const from = at("2027-11-01T15:00:00Z");
  expect(firstDue(newYork("0 9 3 * mon"), from)).toBe(at("2027-11-03T13:00:00Z"));
  expect(firstDue(newYork("0 9 */2 * mon"), from)).toBe(at("2027-11-15T14:00:00Z"));
});

test.for([
  [
    { cron: " 0  4\t* * * ", tz: "america/new_york" },
    { cron: "0 4 * * *", tz: "America/New_York", graceMs: 3_600_000 },
  ],
  [{ cron: "*/5 * * * *", tz: "utc" }, { graceMs: 300_000 }],
  [{ cron: "@daily", tz: "Europe/Kyiv" }, { tz: "Europe/Kyiv" }],
  [
    { every: "1.5H", grace: "0s" },
    { everyMs: 5_400_000, graceMs: 0 },
  ],
])("%o is read", ([request, schedule]) => {
  expect(parseSchedule(request)).toMatchObject(schedule);
});

test.for([
  [{}, /either an interval or a cron/],
  [{ every: "5m", cron: "* * * * *" }, /either an interval or a cron/],
  [{ every: "60" }, /must be a duration/],
  [{ every: "5m", tz: "UTC" }, /no time zone/],
  [{ cron: "0 4 * * *" }, /needs its time zone/],
  [{ cron: "0 4 * * *", tz: "New York" }, /zone is not known/],
  [{ cron: "0 4 * * * /usr/bin/backup --all", tz: "UTC" }, /five fields/],
  [{ cron: "0 4 * * ? *", tz: "UTC" }, /five fields/],
  [{ cron: "2027-01-01T00:00:00", tz: "UTC" }, /five fields/],
  [{ cron: "0 25 * * *", tz: "UTC" }, /hour/],
  [{ cron: "0 0 30 2 *", tz: "UTC" }, /No date ever matches/],
])("%o is refused", ([request, message]) => {
  expect(() => parseSchedule(request)).toThrow(message);
});

test.for([
  ["0,5 * * * *", 300],
  ["0,50 * * * *", 600],
  ["*/7 * * * *", 240],
  ["10,55 0,23 * * *", 900],
  ["0,20 * * * * *", 20],
  ["@daily", 3600],
])("the default grace of `%s` is its shortest gap, up to an hour: %i s", ([cron, seconds]) => {
  expect(parseSchedule({ cron, tz: "UTC" }).graceMs).toBe(seconds * 1000);
});
