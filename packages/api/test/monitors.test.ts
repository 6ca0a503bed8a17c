import { randomUUID } from "node:crypto";
import { revokeCaller } from "@outbox/db";
import { expect, test } from "vitest";
import { apiWithMonitors } from "../../../test/support/monitors.ts";
import { monitorDetailSchema } from "../src/watch-schemas.ts";

test("pings are answered as Healthchecks.io answers them", async () => {
  const { add, ping, show, request, agent } = await apiWithMonitors();
  const added = await add({ slug: "backup", every: "1h" });
  expect(added).toMatchObject({ status: 201, body: { status: "new", agent: "bot", graceMs: 3_600_000 } });
  const first = await fetch(added.body.pingUrl, { method: "HEAD" });
  expect(Object.fromEntries(first.headers)).toMatchObject({
    "content-type": "text/plain; charset=utf-8",
    "ping-body-limit": "10000",
    "access-control-allow-origin": "*",
  });

  for (const [path, status, text, after] of [
    ["backup/log", 200, "OK", "ok"],
    ["backup/start", 200, "OK", "running"],
    ["backup/fail", 200, "OK", "failing"],
    ["backup/start", 200, "OK", "failing"],
    ["backup/log", 200, "OK", "failing"],
    ["backup/0", 200, "OK", "ok"],
    ["backup/255", 200, "OK", "failing"],
    ["backup/?create=1&unknown=1", 200, "OK", "ok"],
    ["backup/256", 400, "invalid url format", "ok"],
    ["backup/finish", 400, "invalid url format", "ok"],
    ["Backup/fail", 400, "invalid url format", "ok"],
    ["backup/fail?rid=7", 400, "invalid uuid format", "ok"],
    ["other", 404, "not found", "ok"],
    ["other?create=1", 201, "Created", "ok"],
    ["other?create=1", 200, "OK", "ok"],
  ]) {
    const answer = await ping(path);
    expect([path, answer.status, answer.body, (await show("backup")).status]).toEqual([path, status, text, after]);
  }
  expect(await show("other")).toMatchObject({ everyMs: 86_400_000, graceMs: 3_600_000 });
  expect(await request(undefined, "GET", `/ping/${agent.token}/backup?create=1`)).toMatchObject({ status: 404 });

  const output = Buffer.concat([Buffer.from([0, 0xff]), Buffer.alloc(25 * 2 ** 20, "x")]);
  for (const type of ["application/json", "text/plain", "nonsense"]) {
    const answer = await ping("backup", { method: "POST", body: output, headers: { "content-type": type } });
    expect(answer.status).toBe(200);
  }
  expect(monitorDetailSchema.parse(await show("backup")).pings[0].body).toBe(`\ufffd\ufffd${"x".repeat(9998)}`);

  await Promise.all(Array.from({ length: 110 }, () => ping("backup")));
  expect((await show("backup")).pings).toHaveLength(100);
});

test("a job that never beats is late, counted from registration, and neither a start nor adding it again helps", async () => {
  const { add, ping, show, age } = await apiWithMonitors();
  await add({ slug: "job", every: "1h" });
  await age("119 minutes");
  expect((await show("job")).status).toBe("new");
  await age("2 minutes");
  await ping("job/start");
  expect(await add({ slug: "job", every: "60m" })).toMatchObject({ status: 200, body: { status: "late" } });
  await ping("job");
  expect(await show("job")).toMatchObject({ status: "ok", pings: [{ tookMs: expect.any(Number) }, { kind: "start" }] });
  await age("-1 day");
  expect((await show("job")).status).toBe("late");
});

test("each run id has its own deadline", async () => {
  const { add, ping, show, age } = await apiWithMonitors();
  await add({ slug: "job", every: "24h", grace: "10m" });
  const [slow, quick, killed] = [randomUUID(), randomUUID(), randomUUID()];
  await ping(`job/start?rid=${slow.toUpperCase()}`);
  await age("6 minutes");
  await ping(`job/start?rid=${quick}`);
  await age("5 minutes");
  await ping(`job?rid=${quick}`);
  await ping(`job/start?rid=${slow}`);
  expect(await show("job")).toMatchObject({ status: "stuck", oldestRun: { id: slow } });
  await ping(`job/0?rid=${slow}`);
  expect((await show("job")).status).toBe("ok");

  await ping(`job/start?rid=${killed}`);
  await age("21 minutes");
  expect((await show("job")).status).toBe("stuck");
  await ping("job");
  expect((await show("job")).status).toBe("ok");

  await ping("job/start");
  await age("11 minutes");
  await ping("job/start");
  expect((await show("job")).status).toBe("stuck");
});

test("a key reaches its agent's monitors, then the operators', and never another agent's", async () => {
  const { add, ping, request, addCaller, agent, operator, sql } = await apiWithMonitors();
  const other = await addCaller("agent", "other");
  const statuses = async (caller) =>
    (await request(caller, "GET", "/v1/monitors")).body.monitors.map((m) => `${m.agent}/${m.slug} ${m.status}`);
  expect((await add({ slug: "shared", cron: "0 4 * * *", tz: "UTC" }, operator)).body.pingUrl).toMatch(
    /PING_KEY\/shared$/,
  );
  await add({ slug: "shared", every: "1h" });
  await add({ slug: "own", every: "1h", agent: "bot" }, operator);

  await ping("shared");
  await ping("shared/fail?create=1", { by: other });
  expect((await ping("own", { by: other })).status).toBe(404);
  expect(await statuses(operator)).toEqual(["null/shared failing", "bot/own new", "bot/shared ok"]);
  expect(await statuses(other)).toEqual([]);
  expect((await request(other, "DELETE", "/v1/monitors/shared")).status).toBe(404);
  expect((await add({ slug: "own", every: "1h", agent: "bot" }, other)).status).toBe(403);

  await add({ slug: "own", every: "1h" }, other);
  expect((await request(operator, "DELETE", "/v1/monitors/own")).body.detail).toMatch(/Several agents/);
  await request(operator, "DELETE", "/v1/monitors/own?agent=bot");
  expect(await statuses(agent)).toEqual(["bot/shared ok"]);
  await revokeCaller(sql, "agent", "bot");
  expect((await ping("shared")).status).toBe(404);
});
