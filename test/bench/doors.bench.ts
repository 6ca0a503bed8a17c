import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { Outbox } from "@outbox/client";
import * as db from "@outbox/db";
import { startDiscord } from "@outbox/sandbox";
import { expect, test } from "vitest";
import { open } from "../support/database.ts";
import { mcpAs } from "../support/mcp.ts";
import { finished, launch, outboxBin } from "../support/processes.ts";
import { standIn } from "../support/stack.ts";
import { workloads } from "./peers/workloads.mjs";
import {
  benchOutbox,
  cpuMs,
  durableCluster,
  median,
  node,
  peakMemoryMb,
  percentile,
  relaySettings,
  resultTable,
  timed,
} from "./rig.ts";
import { startSink } from "./sink.ts";

const record = resultTable();

async function runningStack() {
  const cluster = await durableCluster();
  const outbox = await benchOutbox(cluster);
  const [sink, discord] = [await startSink("email"), await standIn(startDiscord())];
  const services = {
    api: await outbox.start("api"),
    relay: await outbox.start("relay", relaySettings("email", sink.port, 5)),
    watchdog: await outbox.start("watchdog", { DISCORD_WEBHOOK_URL: discord.url }),
  };
  return { ...outbox, ...services, services, sink, cluster };
}

test("one draft through each door of an idle outbox", async () => {
  const { api, agent, sink, sql, url, home } = await runningStack();
  const agentSql = open(await db.setAgentLogin(sql, url, "bot"));
  const client = new Outbox({ url: api.url, token: agent.token });
  const mcp = await mcpAs(api.url, agent);
  const http = {
    method: "POST",
    agent: new Agent({ keepAlive: true }),
    headers: { authorization: `Bearer ${agent.token}` },
  };
  const env = { OUTBOX_URL: api.url, OUTBOX_TOKEN: agent.token };
  const doors = {
    HTTP: (draft) =>
      new Promise((resolve) =>
        request(`${api.url}/v1/messages`, http, (answer) => answer.resume().on("end", resolve)).end(
          JSON.stringify(draft),
        ),
      ),
    client: (draft) => client.send(draft),
    SQL: (draft) => agentSql`select outbox.enqueue(${JSON.stringify(draft)}::text::jsonb)`.execute(),
    MCP: (draft) => mcp.call("queue_email", draft),
    "outbox send": ({ to, subject, text }) =>
      launch(node, [outboxBin, "send", "--to", to, "--subject", subject, "--text", text], { env, cwd: home }).closed,
  };
  let sent = 0;
  for (const [door, send] of Object.entries(doors)) {
    const [answers, arrivals] = [[], []];
    for (let count = 0; count < (door === "HTTP" ? 300 : 40); count += 1) {
      // Long enough for everything to be at rest again, and out of step with any timer.
      await sleep(60 + (count % 7) * 11);
      const [started, arrival] = [performance.now(), sink.arrival(++sent)];
      await send(workloads.plain(sent));
      answers.push(performance.now() - started);
      arrivals.push((await arrival) - started);
    }
    record({ measure: `${door}: answered, ms`, median: median(answers), "99th": percentile(answers, 0.99) });
    record({ measure: `${door}: at the server, ms`, median: median(arrivals), "99th": percentile(arrivals, 0.99) });
  }
});

test("many varied drafts through the doors that take many", async () => {
  const { api, relay, agent, sql, url, home, slowSql } = await runningStack();
  await db.setPaused(sql, { role: "operator", name: "bench" }, true, {});
  const count = 10_000;
  const lines = (from) =>
    Array.from({ length: count }, (_, n) => JSON.stringify({ ...workloads.varied(from + n), attachments: undefined }));
  const input = lines(0).join("\n");
  const env = { OUTBOX_URL: api.url, OUTBOX_TOKEN: agent.token };
  const [fileMs] = await timed(1, async () => {
    expect((await finished(launch(node, [outboxBin, "send", "--file", "-"], { env, input, cwd: home }))).stdout).toBe(
      `${count} queued.\n`,
    );
  });
  record({ measure: "send --file, drafts/s", median: (count / fileMs) * 1000 });

  const agentSql = open(await db.setAgentLogin(sql, url, "bot"), { deadlineMs: 600_000 });
  const list = `[${lines(count)}]`;
  const [storedMs] = await timed(
    1,
    () => agentSql`select count(outbox.enqueue(draft)) from jsonb_array_elements(${list}::text::jsonb) as draft`,
  );
  const [admittedMs] = await timed(1, () =>
    expect.poll(() => slowSql`select from outbox.intake limit 1`).toHaveLength(0),
  );
  record({ measure: "outbox.enqueue in one transaction, drafts/s", median: (count / storedMs) * 1000 });
  record({ measure: "the relay admits them, drafts/s", median: (count / admittedMs) * 1000 });
  await relay.stop();
});

test("a relay's memory with 10 MB mails", async () => {
  const outbox = await benchOutbox(await durableCluster());
  const content = Buffer.alloc(10_000_000, "outbox").toString("base64");
  const count = 60;
  for (let n = 0; n < count; n += 1)
    await outbox.enqueue(() => ({ ...workloads.plain(n), attachments: [{ filename: "a.bin", content }] }), 1);
  const sink = await startSink("email");
  const relay = await outbox.start("relay", relaySettings("email", sink.port));
  await sink.arrival(count);
  record({ measure: "relay's peak MB: 10 MB mails, 32 connections", median: peakMemoryMb(relay.pid) });
});

test("an idle stack", async () => {
  const { services, cluster } = await runningStack();
  const used = () => ({
    ...Object.fromEntries(Object.entries(services).map(([name, { pid }]) => [name, cpuMs(pid)])),
    postgres: cluster.cpuMs(),
  });
  const [warmUpMs, spanMs] = [30_000, 60_000];
  await sleep(warmUpMs);
  const before = used();
  await sleep(spanMs);
  for (const [name, ms] of Object.entries(used()))
    record({ measure: `idle ${name}, % of a core`, median: ((ms - before[name]) / spanMs) * 100 });
});
