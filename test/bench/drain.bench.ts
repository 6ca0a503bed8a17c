import { join } from "node:path";
import { findRedisServer } from "@outbox/cluster";
import { expect, test } from "vitest";
import { emptyDatabase } from "../support/database.ts";
import { freePort, launch, scratchFolder } from "../support/processes.ts";
import { workloads } from "./peers/workloads.mjs";
import {
  BENCH_PEERS,
  benchOutbox,
  cpuMs,
  durableCluster,
  median,
  node,
  peakMemoryMb,
  relaySettings,
  resultTable,
  rounds,
} from "./rig.ts";
import { startSink } from "./sink.ts";

const mailPeers = ["pg-boss", "graphile-worker", "bullmq", "nodemailer"];
const races = [
  { title: "plain mail", workload: "plain", count: 20_000, peers: mailPeers },
  { title: "varied mail", workload: "varied", count: 5000, peers: mailPeers },
  // The SDK's default is 20 sockets.
  { title: "texts", workload: "texts", count: 10_000, peers: ["bullmq"], channel: "sms", connections: 20 },
  { title: "slow server", workload: "plain", count: 8000, peers: mailPeers, delayMs: 20 },
];
const record = resultTable();

async function runOutbox(cluster, { workload, count, channel, connections }, sink) {
  const outbox = await benchOutbox(cluster);
  await outbox.enqueue(workloads[workload], count);
  await cluster.settle();
  return [await outbox.start("relay", relaySettings(channel, sink.port, connections))];
}

async function runPeer(name, cluster, { workload, count, connections }, sink) {
  const env = { SINK_PORT: String(sink.port), CONNECTIONS: String(connections) };
  const servers = [];
  if (name === "bullmq") {
    const port = String(await freePort());
    // BullMQ's advice for production: an append-only file, synced each second.
    servers.push(
      launch(findRedisServer(), ["--port", port, "--bind", "127.0.0.1", "--save", "", "--appendonly", "yes"], {
        cwd: scratchFolder(),
      }),
    );
    await servers[0].printed(/Ready to accept connections/);
    env.REDIS_URL = `redis://127.0.0.1:${port}`;
  } else env.DATABASE_URL = (await emptyDatabase(cluster.superuserUrl)).reveal();
  const run = (phase) =>
    launch(node, [join(import.meta.dirname, "peers/peer.mjs"), name, phase, workload, String(count)], { env });
  expect(await run("fill").closed).toBe(0);
  await cluster.settle();
  return [run("work"), ...servers];
}

test.for(races)("$title", async (given) => {
  const race = { channel: "email", connections: 32, delayMs: 0, ...given };
  const cluster = await durableCluster();
  const names = ["outbox", ...(BENCH_PEERS?.split(",").filter(Boolean) ?? race.peers)];
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < rounds; round += 1) {
    for (const name of round % 2 === 0 ? names : names.toReversed()) {
      const sink = await startSink(race.channel, race.delayMs);
      const processes = await (name === "outbox" ? runOutbox(cluster, race, sink) : runPeer(name, cluster, race, sink));
      const [{ pid }] = processes;
      await sink.arrival(1);
      const before = [cpuMs(pid), cluster.cpuMs()];
      const rate = await sink.rate(race.count);
      const [cpu, postgres] = [cpuMs(pid), cluster.cpuMs()].map(
        (ms, index) => ((ms - before[index]) / race.count) * 1000,
      );
      samples[name].push({ rate, cpu, postgres, memory: peakMemoryMb(pid) });
      for (const running of processes) await running.stop(name === "outbox" ? "SIGTERM" : "SIGKILL");
    }
  }
  const middle = (name, figure) => median(samples[name].map((sample) => sample[figure]));
  for (const name of names) {
    record({
      race: race.title,
      sender: name,
      "per second": middle(name, "rate"),
      "outbox ÷ this": middle("outbox", "rate") / middle(name, "rate"),
      "worker µs each": middle(name, "cpu"),
      "Postgres µs each": middle(name, "postgres"),
      "peak MB": middle(name, "memory"),
    });
  }
});
