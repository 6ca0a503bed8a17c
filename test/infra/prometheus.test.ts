import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runningApi } from "../support/api.ts";
import { freePort, launch, repository, scratchFolder } from "../support/processes.ts";
import { settled, several } from "../support/review.ts";
import { infra, readInfra, replaced, succeeds, tool } from "./tools.ts";

const rules = "prometheus/alerts.yml";
const namesIn = (text, pattern) => [...new Set(text.match(pattern))].sort();

test("promtool accepts the rules, and each alert fires when it should", async () => {
  await succeeds(tool("promtool"), ["check", "rules", "--lint-fatal", join(infra, rules)]);
  const cases = join(import.meta.dirname, "alerts.test.yml");
  await succeeds(tool("promtool"), ["test", "rules", cases]);
  const alerts = (text) => namesIn(text, /\bOutbox[A-Z]\w+/g);
  expect(alerts(readFileSync(cases, "utf8"))).toEqual(alerts(readInfra(rules)));
  expect(alerts(readFileSync(join(repository, "docs/metrics.md"), "utf8"))).toEqual(alerts(readInfra(rules)));
});

test("promtool accepts a real answer, which has the metrics that the rules and the manual name", async () => {
  const api = await runningApi();
  await settled(api, several(2), "dead");
  const { body } = await api.request(api.operator, "GET", "/metrics");
  await succeeds(tool("promtool"), ["check", "metrics"], { input: body });

  const metrics = (text) => namesIn(text, /(?<!:)\boutbox_\w+/g);
  expect(metrics(body)).toEqual(expect.arrayContaining(metrics(readInfra(rules))));
  expect(metrics(readFileSync(join(repository, "docs/metrics.md"), "utf8"))).toEqual(metrics(body));
});

test("Prometheus scrapes the API with the example configuration, and notices that no watchdog runs", async () => {
  const { apiUrl, operator } = await runningApi();
  const [cwd, address] = [scratchFolder(), `127.0.0.1:${await freePort()}`];
  const config = { "127.0.0.1:7480": new URL(apiUrl).host, "30s": "1s" };
  writeFileSync(join(cwd, "prometheus.yml"), replaced(readInfra("prometheus/prometheus.yml"), config));
  writeFileSync(join(cwd, "alerts.yml"), readInfra(rules));
  writeFileSync(join(cwd, "outbox-token"), `${operator.token}\n`);
  const flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", `--web.listen-address=${address}`];
  await launch(join(tool("promtool"), "../prometheus"), flags, { cwd }).printed(/ready to receive web requests/);

  const pending = async () =>
    (await (await fetch(`http://${address}/api/v1/alerts`)).json()).data.alerts.map(({ labels }) => labels.alertname);
  await expect.poll(pending).toContain("OutboxAlarmsLost");
  await expect.poll(pending).not.toContain("OutboxUnreadable");
});
