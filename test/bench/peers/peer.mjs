// What a user would build instead, tuned as each library's docs advise. Usage: peer.mjs NAME fill|work WORKLOAD COUNT
import { workloads } from "./workloads.mjs";

const [name, phase, workload, count] = process.argv.slice(2);
const { DATABASE_URL, REDIS_URL, SINK_PORT, CONNECTIONS } = process.env;
const connections = Number(CONNECTIONS);
/** Twice the connections, so that the pool always has the next mail waiting. */
const concurrency = 2 * connections;

function* batches(size) {
  for (let start = 0; start < count; start += size) {
    yield Array.from({ length: Math.min(size, count - start) }, (_, index) => workloads[workload](start + index));
  }
}

async function sender() {
  if (workload === "texts") {
    const client = (await import("twilio")).default(`AC${"0".repeat(32)}`, "token");
    client.api.baseUrl = `http://127.0.0.1:${SINK_PORT}`;
    return ({ to, text }) => client.messages.create({ from: "+12025550100", to, body: text });
  }
  const transport = (await import("nodemailer")).createTransport({
    host: "127.0.0.1",
    port: Number(SINK_PORT),
    pool: true,
    maxConnections: connections,
    maxMessages: Number.POSITIVE_INFINITY,
  });
  return ({ attachments, ...draft }) =>
    transport.sendMail({
      from: "Support <support@example.com>",
      ...draft,
      attachments: attachments?.map((file) => ({ ...file, encoding: "base64" })),
    });
}

async function pgBoss() {
  const boss = await new (await import("pg-boss")).PgBoss(DATABASE_URL).start();
  await boss.createQueue("out");
  return boss;
}

async function bullOptions() {
  return { connection: new (await import("ioredis")).Redis(REDIS_URL, { maxRetriesPerRequest: null }) };
}

const peers = {
  nodemailer: {
    fill() {},
    async work(send) {
      const drafts = [...batches(1000)].flat().values();
      await Promise.all(
        Array.from({ length: concurrency }, async () => {
          for (const draft of drafts) await send(draft);
        }),
      );
    },
  },
  "pg-boss": {
    async fill() {
      const boss = await pgBoss();
      for (const batch of batches(200))
        await boss.insert(
          "out",
          batch.map((data) => ({ data })),
        );
    },
    async work(send) {
      // Two fetchers, so that one batch is sending while the other is completed and replaced.
      const options = { batchSize: 200, localConcurrency: 2, burstWhenBatchFull: true, pollingIntervalSeconds: 0.5 };
      await (await pgBoss()).work(
        "out",
        options,
        async (jobs) => void (await Promise.all(jobs.map(({ data }) => send(data)))),
      );
    },
  },
  "graphile-worker": {
    async fill() {
      const utils = await (await import("graphile-worker")).makeWorkerUtils({ connectionString: DATABASE_URL });
      await utils.migrate();
      for (const batch of batches(200)) await utils.addJobs(batch.map((payload) => ({ identifier: "out", payload })));
    },
    async work(send) {
      const { run, Logger } = await import("graphile-worker");
      const worker = {
        concurrentJobs: concurrency,
        localQueue: { size: 500 },
        completeJobBatchDelay: 250,
        failJobBatchDelay: 250,
      };
      const taskList = { out: async (draft) => void (await send(draft)) };
      await run({ connectionString: DATABASE_URL, logger: new Logger(() => () => {}), taskList, preset: { worker } });
    },
  },
  bullmq: {
    async fill() {
      const queue = new (await import("bullmq")).Queue("out", await bullOptions());
      for (const batch of batches(200))
        await queue.addBulk(batch.map((data) => ({ name: "out", data, opts: { removeOnComplete: true } })));
    },
    async work(send) {
      new (await import("bullmq")).Worker("out", async ({ data }) => void (await send(data)), {
        ...(await bullOptions()),
        concurrency,
      });
    },
  },
};

if (phase === "fill") {
  await peers[name].fill();
  process.exit(0);
}
await peers[name].work(await sender());
