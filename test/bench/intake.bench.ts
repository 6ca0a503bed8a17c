import { once } from "node:events";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { fill } from "./fill.ts";
import { workloads } from "./peers/workloads.mjs";
import { benchOutbox, durableCluster, median, peakMemoryMb, relaySettings, resultTable, rounds } from "./rig.ts";
import { startSink } from "./sink.ts";

const record = resultTable();

/** Posts over kept-open sockets. The requests are built first, since this process shares the cores with the API. */
async function postsPerSecond(url, token, path, bodies, sockets, expectedStatus) {
  const { host, hostname, port } = new URL(url);
  const head = `POST ${path} HTTP/1.1\r\nhost: ${host}\r\nauthorization: Bearer ${token}\r\ncontent-type: application/json\r\n`;
  const requests = bodies
    .map((body) => JSON.stringify(body))
    .map((json) => Buffer.from(`${head}content-length: ${Buffer.byteLength(json)}\r\n\r\n${json}`))
    .values();
  const started = performance.now();
  const work = async () => {
    const socket = connect({ host: hostname, port: Number(port), noDelay: true });
    await once(socket, "connect");
    const chunks = socket[Symbol.asyncIterator]();
    for (const request of requests) {
      socket.write(request);
      const { value } = await chunks.next();
      const top = value.toString("latin1", 0, value.indexOf("\r\n\r\n") + 4);
      if (!top.startsWith(`HTTP/1.1 ${expectedStatus}`)) throw new Error(value.toString());
      let left = top.length + Number(/content-length: (\d+)/i.exec(top)[1]) - value.length;
      while (left > 0) left -= (await chunks.next()).value.length;
    }
    socket.destroy();
  };
  await Promise.all(Array.from({ length: sockets }, work));
  return (bodies.length / (performance.now() - started)) * 1000;
}

const tables = [
  { title: "empty", stored: 0, backlog: 0 },
  { title: "1,000,000 stored", stored: 1_000_000, backlog: 0 },
  { title: "200,000 waiting", stored: 0, backlog: 200_000 },
];

/** An outbox of that size on a cluster of its own, with its API warmed up. */
async function contender({ title, stored, backlog }) {
  const cluster = await durableCluster();
  const outbox = await benchOutbox(cluster);
  if (stored > 0) await fill(outbox.slowSql, await outbox.account({ name: "earlier" }), stored, "20 days");
  const first = 2_000_000;
  await outbox.enqueue(workloads.plain, backlog, first);
  let next = first + backlog;
  const drafts = (count) =>
    Array.from({ length: count }, (_, index) => workloads[index % 2 ? "keyed" : "plain"](next++));
  const api = await outbox.start("api");
  const singly = (count) => postsPerSecond(api.url, outbox.agent.token, "/v1/messages", drafts(count), 64, 201);
  const batched = async (count) => {
    const batches = Array.from({ length: count }, () => ({ messages: drafts(1000) }));
    return 1000 * (await postsPerSecond(api.url, outbox.agent.token, "/v1/messages/batch", batches, 3, 200));
  };
  await singly(2000);

  const samples = { singly: [], batched: [], drain: [], memory: [] };
  return {
    async runRound() {
      await cluster.settle();
      samples.singly.push(await singly(8000));
      samples.batched.push(await batched(15));
      await cluster.settle();
      const sink = await startSink("email");
      const relay = await outbox.start("relay", relaySettings("email", sink.port));
      samples.drain.push(await sink.rate(20_000));
      samples.memory.push(peakMemoryMb(relay.pid));
      await relay.stop();
      // Or autovacuum would tidy up in the next contender's time.
      await outbox.slowSql`vacuum analyze outbox.messages, outbox.drafts, outbox.addressees, outbox.history`;
      await cluster.settle();
    },
    async report() {
      const [{ count }] =
        await outbox.slowSql`select count(*)::integer from outbox.messages where account_id = ${outbox.accountId} and state <> 'blocked'`;
      expect(count).toBe(next - first);
      record({
        table: title,
        "drafts/s, singly": median(samples.singly),
        "drafts/s, in batches": median(samples.batched),
        "mails/s": median(samples.drain),
        "relay's peak MB": median(samples.memory),
      });
    },
  };
}

// The sizes take turns, since a shared machine's speed drifts by more than they differ.
test("intake and drain, by the size of the tables", { timeout: 3_600_000 }, async () => {
  const contenders = [];
  for (const table of tables) contenders.push(await contender(table));
  for (let round = 0; round < rounds; round += 1) {
    for (const { runRound } of round % 2 === 0 ? contenders : contenders.toReversed()) await runRound();
  }
  for (const { report } of contenders) await report();
});
