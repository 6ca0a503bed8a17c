import * as db from "@outbox/db";
import { expect, test } from "vitest";
import { runningApi } from "../../../test/support/api.ts";
import { samplesIn } from "../../../test/support/metrics.ts";
import { settled, several } from "../../../test/support/review.ts";

const scrape = async ({ request, operator }) => samplesIn((await request(operator, "GET", "/metrics")).body);

test("only an operator may read the metrics", async () => {
  const { request, agent, operator } = await runningApi();
  const answers = await Promise.all([undefined, agent, operator].map((caller) => request(caller, "GET", "/metrics")));
  expect(answers.map(({ status }) => status)).toEqual([401, 403, 200]);
  expect(answers[2].headers.get("content-type")).toMatch(/^text\/plain; version=0\.0\.4/);
});

test("the gauges say what /v1/status says", async () => {
  const api = await runningApi();
  await settled(api, several(2), "dead");
  await api.draft({ hold: true });
  const { id } = await api.draft();
  await api.sql`update outbox.messages set due_at = now() - interval '10 minutes' where id = ${id}`;
  await api.request(api.agent, "POST", "/v1/monitors", { slug: "nightly", every: "1d" });

  const samples = await scrape(api);
  expect(samples).toMatchObject({
    'outbox_health{status="failing"}': 1,
    'outbox_health{status="ok"}': 0,
    'outbox_messages{state="dead"}': 2,
    'outbox_messages{state="queued"}': 1,
    'outbox_review_messages{state="dead"}': 2,
    'outbox_review_messages{state="held"}': 1,
    'outbox_monitors{status="ok"}': 1,
    'outbox_monitors{status="late"}': 0,
  });
  expect(samples.outbox_oldest_due_seconds).toBeGreaterThanOrEqual(600);
  expect(samples.outbox_oldest_due_seconds).toBeLessThan(900);
  const { checks } = (await api.request(api.operator, "GET", "/v1/status")).body;
  expect(Object.keys(samples).filter((series) => series.startsWith("outbox_check{"))).toEqual(
    checks.map(({ id, status }) => `outbox_check{check="${id}",status="${status}"}`),
  );
});

test("the counters start at zero, and fall neither with a retry nor as the tallies age", async () => {
  const api = await runningApi({ guarded: true });
  const counters = (sent, dead, blocked) => ({
    'outbox_sent_total{account="email/default"}': sent,
    'outbox_failed_total{account="email/default",state="dead"}': dead,
    'outbox_blocked_total{account="email/default"}': blocked,
    'outbox_sent_total{account="sms/default"}': 0,
  });
  expect(await scrape(api)).toMatchObject(counters(0, 0, 0));

  await settled(api, [{ to: "ana@example.com" }, {}, {}], "sent");
  const [dead] = await settled(api, several(2), "dead");
  expect((await api.post({ to: "ana@example.com", text: "A second note." })).status).toBe(403);
  await api.review(dead, "retry", {});
  expect(await scrape(api)).toMatchObject({ ...counters(3, 2, 1), 'outbox_messages{state="dead"}': 1 });

  await db.foldStateChanges(api.sql);
  await api.sql`update outbox.state_tallies set minute = minute - interval '2 days'`;
  await db.foldStateChanges(api.sql);
  expect(await scrape(api)).toMatchObject(counters(3, 2, 1));
});
