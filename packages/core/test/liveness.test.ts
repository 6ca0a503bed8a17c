import { expect, test } from "vitest";
import { relayOn, watchdogOn } from "../src/liveness/index.ts";

const now = "2026-03-01T12:00:00.000Z";
const stale = "2026-03-01T11:59:00.000Z";

test("a relay is judged by its own host's beat", () => {
  const relay = (name, beatAt, stoppedAt = null) => ({ name, periodMs: 5000, beatAt, stoppedAt });
  const relays = [relay("a/7", stale), relay("ab/7", stale), relay("ab/8", now), relay("c/7", now, now)];
  const statuses = ["a", "ab", "c", "d"].map((host) => relayOn(host, { now, relays }).status);
  expect(statuses).toEqual(["unknown", "ok", "unknown", "unknown"]);
});

test("a watchdog is judged by its own host's beat, and by whether its alarms are heard", () => {
  const watchdog = (name, beatAt, fault = null) => ({ name, periodMs: 5000, beatAt, fault, outsidePing: "unset" });
  const watchdogs = [watchdog("a", now), watchdog("b", now, { message: "No webhook is set." }), watchdog("c", stale)];
  const statuses = ["a", "b", "c", "d"].map((host) => watchdogOn(host, { now, watchdogs }).status);
  expect(statuses).toEqual(["ok", "failing", "unknown", "unknown"]);
});
