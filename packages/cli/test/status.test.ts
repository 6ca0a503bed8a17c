import { judge } from "@outbox/core/health";
import { expect, test } from "vitest";
import { ago, facts, monitor, monitors, review } from "../../core/test/facts.ts";
import { statusLines } from "../src/output/status.ts";

test("the worst morning fits 24 lines and keeps its figures, and --all leaves nothing out", () => {
  const late = Array.from({ length: 30 }, (_, job) => monitor({ slug: `job-${job}` }));
  const status = judge(
    facts({
      ...monitors(...late),
      reviews: [review([1, 2]), review([3], { state: "bounced" })],
      watchdogs: [{ periodMs: 5000, beatAt: ago(1), fault: null, outsidePing: "unset" }],
    }),
    {
      counts: { draft: 0, queued: 1200, retrying: 3, sending: 0, held: 4, blocked: 0 },
      lastDay: { sent: 70, failed: 3, blocked: 0 },
      oldestWaiting: { id: "the-oldest", agent: "bot", since: ago(7200) },
    },
  );
  const screen = (all) =>
    statusLines(status, all).map((line) =>
      [line]
        .flat()
        .map((part) => part.text ?? part)
        .join(""),
    );
  expect(screen(false).length).toBeLessThanOrEqual(24);
  expect(screen(false).slice(-5, -1)).toEqual([
    "  To review  2 dead, 1 bounced, 4 held",
    "  Waiting    1,203 messages; the oldest has been due for 2h: `the-oldest`",
    "  Last 24h   70 sent, 3 failed, 0 blocked",
    "  Monitors   30 late",
  ]);
  expect(screen(true).filter((line) => line.endsWith("is late"))).toHaveLength(30);
});
