import { setTimeout as sleep } from "node:timers/promises";
import { destroyCluster, startCluster } from "@outbox/cluster";
import { Redis } from "ioredis";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/processes.ts";
import { prepareStack } from "../support/stack.ts";
import { readGauges } from "./gauges.ts";
import { applyLoad } from "./load.ts";

const durationMs = 20 * 60_000;
const readings = 120;
const lateOverEarly = 1.25;

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

test("under mixed load, nothing grows but the messages' own records", async () => {
  const dir = scratchFolder();
  const cluster = await startCluster({ dir });
  onTestFinished(() => destroyCluster(dir));
  const stack = await prepareStack({ backend: "redis", superuserUrl: cluster.superuserUrl, smtp: { keep: 0 } });
  const redis = new Redis(stack.redis.url);
  onTestFinished(() => redis.disconnect());
  // One relay for each of BullMQ's backends: mail on Postgres, texts on Redis.
  const relay = { RELAY_RETENTION: "1m", RELAY_LEASE: "30s", RELAY_BACKOFF: "2s" };
  const without = (pattern) =>
    Object.fromEntries(Object.keys(stack.settings.relay).flatMap((name) => (pattern.test(name) ? [[name, ""]] : [])));
  const services = {
    api: await stack.start("api"),
    "mail relay": await stack.start("relay", { ...relay, ...without(/^(TWILIO|REDIS)_/) }),
    "text relay": await stack.start("relay", { ...relay, ...without(/^SMTP_/) }),
    watchdog: await stack.start("watchdog", { WATCHDOG_INTERVAL: "5s" }),
  };

  const stopping = new AbortController();
  const load = applyLoad(stack, stopping.signal);
  const series = [];
  for (const start = performance.now(); series.length < readings; ) {
    await Promise.race([load, sleep(start + ((series.length + 1) * durationMs) / readings - performance.now())]);
    const redisKb = /used_memory:(\d+)/.exec(await redis.info("memory"))[1] / 1024;
    series.push({
      ...(await readGauges(stack.sql, services)),
      "Redis kB": redisKb,
      "Redis keys": await redis.dbsize(),
    });
    if (series.length % 6 === 0) console.log(JSON.stringify(series.at(-1), (_, value) => value?.toFixed?.(0) ?? value));
  }
  stopping.abort();
  const { drafted, review } = await load;

  // The first quarter is the warm-up. Means, since vacuum and garbage collection make a sawtooth of most gauges.
  const [early, late] = [series.slice(readings / 4, readings / 2), series.slice(-readings / 4)];
  const growth = (part, gauge) => part.at(-1)[gauge] - part[0][gauge];
  const summarise = (part) => {
    const { tables, messages, "records kB": records, ...levels } = part[0];
    return {
      ...Object.fromEntries(Object.keys(levels).map((gauge) => [gauge, mean(part.map((reading) => reading[gauge]))])),
      "bytes kept a message": (1024 * growth(part, "records kB")) / growth(part, "messages"),
    };
  };
  const [before, after] = [summarise(early), summarise(late)];
  const rows = Object.keys(before).map((gauge) => [
    gauge,
    { "second quarter": Math.round(before[gauge]), "last quarter": Math.round(after[gauge]) },
  ]);
  console.table(Object.fromEntries(rows));
  console.log(`${drafted} messages`);
  // The constant is for gauges that count a handful of things.
  for (const gauge of Object.keys(before)) {
    expect.soft(before[gauge], gauge).toBeGreaterThan(0);
    expect.soft(after[gauge], gauge).toBeLessThan(before[gauge] * lateOverEarly + 5);
  }

  const counts = async () => (await stack.client(stack.operator).status()).counts;
  const settled = async () => {
    await review();
    const { sent, cancelled } = await counts();
    return sent + cancelled;
  };
  await expect.poll(settled, { interval: 1000 }).toBe(drafted);
  expect(stack.smtp.received.count + stack.twilio.received.count).toBe((await counts()).sent);
  const [{ overdue }] = await stack.sql`
    select count(*)::integer as overdue from outbox.drafts d join outbox.messages m using (id)
    where erased_at is null and changed_at < now() - interval '90 seconds'`;
  expect(overdue).toBe(0);
});
