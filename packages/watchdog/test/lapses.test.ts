import { randomUUID } from "node:crypto";
import { Outbox } from "@outbox/client";
import { expect, test } from "vitest";
import { hour, minute, watched } from "./watched.ts";

const headings = (posts) => posts.map((post) => /^.*?`.*?`[^`*\n]*?(runs?|failing|late)/.exec(post)?.[0]);
const worked = { status: "complete", outputs: ["42 rows"], evidence: ["read back 42 rows"] };

test("failed runs that a success follows before the next pass alarm once, and those that were seen do not again", async () => {
  const { add, ping, after, restart, status } = await watched({ OUTBOX_PUBLIC_URL: "https://outbox.example.com" });
  await add({ slug: "job", every: "1h" });
  await ping("job/1");
  expect(headings(await after())).toEqual(["Alarm: Monitor `bot/job` is failing"]);
  await ping("job");
  expect(headings(await after())).toEqual(["Recovered: Monitor `bot/job` is failing"]);
  await after(hour);

  for (const signal of [2, 0, 3, 0]) await ping(`job/${signal}?rid=${randomUUID()}`);
  await restart();
  expect(await after()).toEqual([
    expect.stringMatching(/^Alarm: Monitor `bot\/job` had 2 failed runs.*exited with 3.*\/monitors\/job\?agent=bot/s),
    expect.stringMatching(/^Recovered/),
  ]);
  await restart();
  expect(await after(hour)).toEqual([]);
  expect((await status()).monitors.failing).toBe(0);
});

test("a job that keeps failing between passes is damped", async () => {
  const { add, ping, after } = await watched();
  await add({ slug: "job", every: "1h" });
  const posts = [];
  for (let turn = 0; turn < 8; turn++) {
    await ping("job/1");
    await ping("job");
    posts.push(...(await after(10_000)));
  }
  expect(posts.map((post) => post.split(":")[0])).toEqual(["Alarm", "Recovered", "Alarm"]);
});

test.for([true, false])("a stuck run that a later success closes alarms (with an id: %s)", async (withId) => {
  const { add, ping, age, after } = await watched();
  await add({ slug: "job", every: "1d", grace: "1m" });
  await ping(`job/start${withId ? `?rid=${randomUUID()}` : ""}`);
  await age("12 minutes");
  await ping("job/start");
  await ping("job");
  expect(headings(await after())[0]).toBe("Alarm: Monitor `bot/job` had 1 overdue run");
});

test("a task's failed or killed run that a success follows alarms, and its monitor does not repeat it", async () => {
  const { add, after, apiUrl, agent, sql } = await watched();
  const { ledger } = new Outbox({ url: apiUrl, token: agent.token });
  const run = async (ending) => ledger.finish((await ledger.start({ task: "sync" })).id, ending);
  await add({ slug: "sync", every: "1h" });
  const failed = await run({ exitCode: 3 });
  await run(worked);
  const posts = await after();
  expect(headings(posts)).toEqual([
    "Alarm: Task `bot/sync` had 1 failed run",
    "Recovered: Task `bot/sync` had 1 failed run",
  ]);
  expect(posts[0]).toContain(`outbox run show ${failed.id}`);
  expect(posts.join()).not.toContain("Monitor");

  const killed = await ledger.start({ task: "sync" });
  await sql`update outbox.runs set deadline = now() - interval '11 minutes' where id = ${killed.id}`;
  await run(worked);
  expect((await after(hour))[0]).toMatch(new RegExp(`^Alarm: Task \`bot/sync\` had 1 overdue run.*${killed.id}`, "s"));
});

test("an acknowledged late monitor that then fails is news, and is open again", async () => {
  const { add, age, ping, after, act, incidents, apiHasListened } = await watched();
  await add({ slug: "job", every: "1h" });
  await age("121 minutes");
  await apiHasListened();
  await after();
  await act("monitor:bot/job", "acknowledge");
  await ping("job/3");
  expect(headings(await after(minute))).toEqual(["Alarm: Monitor `bot/job` is failing"]);
  expect(await incidents()).toMatchObject([{ state: "open", acknowledged: null }]);
});
