import { type Check, describeError } from "@outbox/core";
import { code, quote } from "@outbox/core/health";

// What only the watchdog can know: that something of its own is failing.

export function stateFileCheck(error: unknown): Check {
  return {
    id: "state-file",
    status: "failing",
    title: "The watchdog cannot save its state",
    expected: "A folder that it can write to.",
    found: `${code(describeError(error))} A restart would repeat alarms, and forget those that wait.`,
    next: `Check the space and permissions of its folder: ${code("df -h $OUTBOX_HOME")}`,
  };
}

export function outsidePingCheck(problem: string): Check {
  return {
    id: "outside-ping:failing",
    status: "failing",
    title: "The outside ping is failing",
    expected: "WATCHDOG_PING_URL takes a ping after each pass.",
    found: `${quote(problem)} If this host died, its silence might go unnoticed.`,
    next: `Check the URL and the network: ${code("curl -i $WATCHDOG_PING_URL")}`,
    holdMs: 60_000,
  };
}
