import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Environment } from "@outbox/core";
import { readWatchdogSettings } from "@outbox/core/settings";
import { expect, onTestFinished, test } from "vitest";
import { Watch } from "../../packages/watchdog/src/watch.ts";
import { open, silentLog } from "../support/database.ts";
import { postText, prepareStack } from "../support/stack.ts";
import { addMonitors, fill } from "./fill.ts";
import { durableCluster, median, resultTable, timed } from "./rig.ts";

const addRow = resultTable();

/** The worst sample is held to the target. */
function record(measure, samples, target, unit) {
  const worst = Math.max(...samples);
  addRow({ measure, unit, samples: samples.length, median: median(samples), worst, target });
  expect.soft(worst, measure).toBeLessThanOrEqual(target);
}

/** A durable database of its own, and services with none of the tests' impatient settings. */
async function defaultStack() {
  const cluster = await durableCluster();
  const stack = await prepareStack({ superuserUrl: cluster.superuserUrl });
  Object.assign(stack.settings.relay, { RELAY_LEASE: "", RELAY_BACKOFF: "" });
  Object.assign(stack.settings.watchdog, { WATCHDOG_INTERVAL: "" });
  return { ...stack, cluster };
}

async function secondsUntil(stack, pattern, cause) {
  const started = performance.now();
  await cause();
  await stack.alarm(pattern);
  return (performance.now() - started) / 1000;
}

test("from a failure to Discord", async () => {
  const samples = { letter: [], relay: [], database: [] };
  for (const round of [0, 1, 2]) {
    const stack = await defaultStack();
    const { relay } = await stack.startAll();
    samples.letter.push(
      await secondsUntil(stack, "1 dead letter", () =>
        stack.client().send({ to: "refuse@example.com", text: "Hello." }),
      ),
    );
    // A different moment between two passes each time.
    await sleep(round * 1700);
    samples.relay.push(await secondsUntil(stack, "heartbeat is stale", () => relay.stop("SIGKILL")));
    samples.database.push(await secondsUntil(stack, "database is unreachable", () => stack.cluster.stop("immediate")));
    await Promise.all(stack.processes.map((service) => service.stop("SIGKILL")));
  }
  record("Draft to first dead-letter alarm", samples.letter, 2, "s");
  record("Killed relay to alarm", samples.relay, 30, "s");
  record("Killed database to alarm", samples.database, 30, "s");
});

test("a flood of dead letters", async () => {
  const stack = await defaultStack();
  await stack.startAll();
  const started = performance.now();
  for (let batch = 0; batch < 100; batch += 1) {
    await sleep(started + batch * 590 - performance.now());
    await stack.submit(Array.from({ length: 100 }, (_, n) => ({ to: `refuse+${batch}.${n}@example.com` })));
  }
  await stack.alarm("10,000 dead letters");
  const posts = stack.discord.received.all.filter((post) => postText(post).includes("dead letter"));
  record("Posts for 10,000 dead letters in a minute", [posts.length], 5, "posts");
});

test("a million messages and 1,000 monitors", async () => {
  const stack = await defaultStack();
  const sql = open(stack.url, { deadlineMs: 600_000 });
  // Far more trouble than a healthy outbox has: 100,000 dead letters, and as many blocked and queued.
  await fill(sql, await stack.account(), 1_000_000, "2 days", 10);
  await addMonitors(sql, stack.agent.id, 1000);
  await sql`vacuum analyze`;
  await stack.start("api");

  const settings = readWatchdogSettings(new Environment(stack.settings.watchdog));
  const options = { databaseUrl: await stack.login("watchdog"), sandbox: false, log: silentLog };
  const watch = await Watch.open(settings, options, join(stack.home, "watchdog.json"));
  onTestFinished(() => watch.close());
  // The first passes announce it all, and fold the counts of the million.
  await timed(50, () => watch.pass());
  expect(Object.keys(watch.state.incidents).filter((id) => id.startsWith("broken:"))).toEqual([]);
  await stack.alarm("100 monitors late");
  record("A pass", await timed(100, () => watch.pass()), 100, "ms");

  const operator = stack.client(stack.operator);
  const { counts } = await operator.status();
  expect(Object.values(counts).reduce((sum, count) => sum + count)).toBe(1_000_000);
  record("GET /v1/status", await timed(100, () => operator.status()), 200, "ms");

  setFlagsFromString("--expose-gc");
  const heapMb = () => {
    runInNewContext("gc")();
    return process.memoryUsage().heapUsed / 2 ** 20;
  };
  const before = heapMb();
  await timed(1000, () => watch.pass());
  record("Heap growth over 1,000 passes", [heapMb() - before], 2, "MB");
});
