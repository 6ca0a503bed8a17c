import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { destroyCluster, startCluster } from "@outbox/cluster";
import { parseDraft } from "@outbox/core/draft";
import * as db from "@outbox/db";
import { afterAll, onTestFinished } from "vitest";
import { open, outboxDatabase } from "../support/database.ts";
import { launch, outboxBin, scratchFolder } from "../support/processes.ts";

/** Every contender runs on this Node. */
export const node = execFileSync(process.execPath, [join(import.meta.dirname, "setup.mjs")], {
  encoding: "utf8",
  stdio: [0, "pipe", 2],
});

/** BENCH_PEERS narrows a race. BENCH_NODE_FLAGS reaches the services, for example to profile them. */
export const { BENCH_ROUNDS = "3", BENCH_PEERS, BENCH_NODE_FLAGS } = process.env;
export const rounds = Number(BENCH_ROUNDS);

export function percentile(samples, share) {
  return samples.toSorted((a, b) => a - b)[Math.min(samples.length - 1, Math.floor(samples.length * share))];
}

export function median(samples) {
  return percentile(samples, 0.5);
}

export async function timed(count, work) {
  const samples = [];
  while (samples.length < count) {
    const started = performance.now();
    await work(samples.length);
    samples.push(performance.now() - started);
  }
  return samples;
}

/** Returns a function that adds a row. The table is printed when the file's measurements are done. */
export function resultTable() {
  const rows = [];
  afterAll(() => {
    console.log(
      `\n${cpus().length} × ${cpus()[0].model}, Node ${execFileSync(node, ["-v"], { encoding: "utf8" }).trim()}`,
    );
    console.table(rows);
  });
  const rounded = (value) => (typeof value === "number" ? Number(value.toPrecision(3)) : value);
  return (row) => rows.push(Object.fromEntries(Object.entries(row).map(([name, value]) => [name, rounded(value)])));
}

/** PostgreSQL as `outbox up` runs it, with fsync on. */
export async function durableCluster() {
  const dir = scratchFolder();
  const cluster = await startCluster({ dir });
  onTestFinished(() => destroyCluster(dir));
  const superuser = open({ reveal: () => cluster.superuserUrl }, { deadlineMs: 600_000 });
  const pid = Number.parseInt(readFileSync(join(dir, "cluster/data/postmaster.pid"), "utf8"), 10);
  /** So that one contender's writes are not flushed in the next one's time. */
  return { ...cluster, cpuMs: () => treeCpuMs(pid), settle: () => superuser`checkpoint` };
}

/** An outbox whose gate is as shipped, and whose one agent may send all day. Its services run as shipped too. */
export async function benchOutbox({ superuserUrl }) {
  const outbox = await outboxDatabase({ superuserUrl, guarded: true });
  await db.setAgentPolicy(outbox.sql, "bot", { dailyMails: 1e9, dailyTexts: 1e9 });
  await db.suppress(outbox.sql, outbox.operator, ["suppressed@example.com"]);
  const accountId = await outbox.account();
  await outbox.account({ channel: "sms", sender: "+12025550100" });
  const home = scratchFolder();
  const slowSql = open(outbox.url, { deadlineMs: 1_800_000 });
  return {
    ...outbox,
    accountId,
    home,
    slowSql,
    async enqueue(workload, count, from = 0) {
      for (let start = from; start < from + count; start += 250) {
        const numbers = Array.from({ length: Math.min(250, from + count - start) }, (_, index) => start + index);
        await db.admit(
          slowSql,
          numbers.map((n) => db.toSubmission(outbox.agent.id, parseDraft(workload(n)))),
        );
      }
    },
    async start(service, env = {}) {
      const settings = {
        OUTBOX_HOME: home,
        OUTBOX_PORT: "0",
        DATABASE_URL: (await outbox.login(service)).reveal(),
        ...env,
      };
      // The log goes to a file, as under a supervisor, and not through this process.
      const flags = BENCH_NODE_FLAGS?.split(" ") ?? [];
      const command = ["-c", `exec "$@" 2>>${service}.log`, "sh", node, ...flags, outboxBin, service, "--json"];
      const running = launch("sh", command, { cwd: home, env: settings });
      const [ready] = await running.printed(/\{"ready":.*\}/);
      return { ...running, url: JSON.parse(ready).url };
    },
  };
}

export function relaySettings(channel, port, connections = 32) {
  if (channel === "email") {
    return {
      SMTP_URL: `smtp://127.0.0.1:${port}`,
      SMTP_FROM: "Support <support@example.com>",
      SMTP_CONNECTIONS: String(connections),
    };
  }
  return {
    TWILIO_API_URL: `http://127.0.0.1:${port}`,
    TWILIO_ACCOUNT_SID: `AC${"0".repeat(32)}`,
    TWILIO_AUTH_TOKEN: "token",
    TWILIO_FROM: "+12025550100",
    TWILIO_CONNECTIONS: String(connections),
  };
}

/** Linux only. */
export function peakMemoryMb(pid) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}

/** Linux only. A process is credited with the time of its children that have ended. */
export function cpuMs(pid) {
  const ticks = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 15);
  return 10 * ticks.reduce((sum, count) => sum + Number(count), 0);
}

function treeCpuMs(pid) {
  const children = execFileSync("ps", ["-o", "pid=", "--ppid", String(pid)], { encoding: "utf8" }).match(/\d+/g);
  return [pid, ...children].reduce((sum, one) => sum + (existsSync(`/proc/${one}`) ? cpuMs(one) : 0), 0);
}
