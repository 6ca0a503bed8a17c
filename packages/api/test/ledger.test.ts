import { trimLedger } from "@outbox/db/ledger";
import { expect, test } from "vitest";
import { runningApi } from "../../../test/support/api.ts";
import { open } from "../../../test/support/database.ts";

const worked = { status: "complete", outputs: ["42 rows"], evidence: ["read back 42 rows"] };

async function ledgers() {
  const api = await runningApi();
  const { ledger } = api.client();
  return {
    ...api,
    ledger,
    operatorLedger: api.client(api.operator).ledger,
    end: async (claim, ending = worked) => ledger.finish((await ledger.start(claim)).id, ending),
    age: (span) => api.sql`
      update outbox.runs set started_at = started_at - ${span}::interval, deadline = deadline - ${span}::interval,
        finished_at = finished_at - ${span}::interval`,
  };
}

test("a claim and an ending can be repeated, and an agent has only its own runs and no operator's powers", async () => {
  const { ledger, request, agent, addCaller, client } = await ledgers();
  const claim = { task: " Report ", id: crypto.randomUUID(), trigger: "cron", job: "report.sh", commit: "abc" };
  const run = await ledger.start(claim);
  expect(await ledger.start(claim)).toEqual(run);
  expect(run).toMatchObject({
    task: "report",
    trigger: "cron",
    producer: { agent: "bot", job: "report.sh", commit: "abc" },
  });
  expect(Date.parse(run.deadline) - Date.parse(run.startedAt)).toBe(30 * 60_000);
  await ledger.log({ run: run.id, text: "Mine" });

  const other = client(await addCaller("agent", "other")).ledger;
  for (const call of [
    () => other.run(run.id),
    () => other.finish(run.id, worked),
    () => other.progress(run.id, {}),
    () => other.setTask("bot/report", {}),
  ]) {
    await expect(call()).rejects.toMatchObject({ code: "not_found" });
  }
  await expect(other.start(claim)).rejects.toMatchObject({ code: "key_conflict" });
  const stray = await other.log({ run: run.id, tool: "bash", action: "exec", source: "user", project: "theirs" });
  expect(stray.run).toBeNull();
  expect([(await other.runs()).runs, (await other.journal({ project: "report" })).entries]).toEqual([[], []]);
  for (const call of [
    () => ledger.lift("x"),
    () => ledger.clearTask("report"),
    () => ledger.answer(1, "Yes"),
    () => ledger.release("key"),
    () => ledger.audit(),
    () => ledger.decide({ subject: "x", reason: "y", kinds: ["promo"] }),
  ]) {
    await expect(call()).rejects.toMatchObject({ code: "forbidden" });
  }

  const ending = {
    status: "COMPLETE",
    outputs: "a\u0000b\nc",
    evidence: "x".repeat(5000),
    counts: "rows=1,200, 3 skipped",
    cost: 0.25,
  };
  const { body } = await request(agent, "POST", `/v1/runs/${run.id}/finish`, ending);
  expect(body).toMatchObject({
    status: "complete",
    steps: 0,
    cost: 0.25,
    receipt: { outputs: ["a b", "c"], counts: { rows: 1200, skipped: 3 } },
  });
  expect(await ledger.finish(run.id, { status: "failed" })).toEqual(body);
  // Its wrapper may yet see it fail.
  expect(await ledger.finish(run.id, { exitCode: 1 })).toMatchObject({
    status: "failed",
    exitCode: 1,
    receipt: body.receipt,
  });
  expect((await request(undefined, "GET", "/openapi.json")).body.paths["/v1/runs"].post.requestBody).toBeDefined();
});

test("a claimed message is a ghost once it has failed or has had a minute, and until it has a receipt", async () => {
  const { ledger, draft, end, age, sql, addCaller } = await ledgers();
  const messages = {
    queued: await draft(),
    scheduled: await draft({ sendAt: new Date(Date.now() + 3_600_000).toISOString() }),
    held: await draft({ hold: true }),
    theirs: await draft({}, await addCaller("agent", "other")),
  };
  for (const [task, { id }] of Object.entries(messages)) await end({ task }, { ...worked, outputs: [`message ${id}`] });
  const ghosts = async () =>
    (await ledger.runs({ status: "ghost" })).runs.map(({ task, ghosts }) => `${task} ${ghosts[0].state}`);
  expect(await ghosts()).toEqual(["theirs missing", "held held"]);
  await age("61 seconds");
  expect(await ghosts()).toEqual(["theirs missing", "held held", "queued queued"]);
  await sql`update outbox.messages set fates = '{sent}', receipt = '{}' where id = ${messages.queued.id}`;
  expect(await ghosts()).toEqual(["theirs missing", "held held"]);
  expect((await ledger.brief()).messages.map(({ state }) => state)).toEqual(["held", "queued"]);
});

test("a run is told to stop past its steps, and killed runs halt their task or are closed by a later success", async () => {
  const { ledger, end, age } = await ledgers();
  const { id } = await ledger.start({ task: "crawl", maxSteps: 1 });
  const call = { run: id, tool: "fetch", action: "read", source: "system", input: { url: "u".repeat(900) } };
  expect(await ledger.log(call)).toMatchObject({
    stop: null,
    project: "crawl",
    call: { input: expect.stringMatching(/^\{"url":"u{491}…$/) },
  });
  expect(await ledger.log(call)).toMatchObject({ stop: "steps" });

  for (const _ of [1, 2]) await ledger.start({ task: "killed", haltAfter: 2 });
  await age("41 minutes");
  await expect(ledger.start({ task: "killed" })).rejects.toMatchObject({ code: "halted" });
  expect((await ledger.brief()).halted).toEqual(["killed"]);
  await end({ task: "crawl" });
  expect(await ledger.run(id)).toMatchObject({ status: "abandoned" });
});

test("of many who ask at once, one is granted the key, and a daily job passes despite jitter", async () => {
  const { ledger, sql } = await ledgers();
  const tickets = Array.from({ length: 20 }, () => crypto.randomUUID());
  const answers = await Promise.all(tickets.map((ticket) => ledger.once("restart", "24h", ticket)));
  const winners = tickets.filter((_, index) => answers[index].granted);
  expect(winners).toHaveLength(1);
  expect(await ledger.once("restart", "24h", winners[0])).toMatchObject({ granted: true });
  expect(await ledger.release("restart", crypto.randomUUID())).toEqual({ released: false });
  for (const [ago, granted] of [
    ["23:58:00", false],
    ["23:59:58", true],
  ]) {
    await sql`update outbox.once_gates set taken_at = now() - ${ago}::interval`;
    expect(await ledger.once("restart", "24h")).toMatchObject({ granted });
  }
});

test("the audit finds each thing, and nothing in a healthy week", async () => {
  const { ledger, operatorLedger, end, draft, sql, age } = await ledgers();
  const findings = async () => (await operatorLedger.audit()).findings;
  const tidy = { task: "tidy", maxTime: "1h" };
  for (let run = 0; run < 29; run++) await end(tidy);
  await ledger.log({ text: "Shipped the checkout." });
  expect(await findings()).toEqual([]);
  await end(tidy);
  expect(await findings()).toMatchObject([{ id: "no-assertions" }]);
  await end(tidy, { failedAssertions: ["0 rows"] });
  expect(await findings()).toEqual([]);

  const { id } = await draft({ hold: true });
  await sql`update outbox.messages set tries = 4 where id = ${id}`;
  await ledger.progress((await ledger.start({ task: "messy" })).id, { checkpoint: { page: 7 } });
  await age("31 minutes");
  for (const ending of [
    { exitCode: 0 },
    { ...worked, issues: ["Not sure about May"] },
    { status: "assertion_failed" },
    { stoppedBy: "time" },
  ]) {
    await end({ task: "messy" }, ending);
  }
  await ledger.log({ text: "The fix probably works." });
  await ledger.escalate("Which May?");
  const found = await findings();
  expect(found.map(({ id }) => id).join(" ")).toBe(
    "leftovers retries unresolved unverified uncertain-runs started-over uncertain-lines escalations no-budget budgets-hit assertions",
  );
  for (const { next } of found) expect(next).toMatch(/`outbox .+`$/);
  expect(JSON.stringify(found)).not.toContain("tidy");
});

test("the journal cannot be rewritten, and trimming keeps what is recent or still needed", async () => {
  const { ledger, end, age, sql, login } = await ledgers();
  for (const _ of [1, 2, 3]) await end({ task: "old" });
  await ledger.escalate("Still there?", (await ledger.runs()).runs.at(-1).id);
  await age("100 days");
  await sql`insert into outbox.journal (at, agent_id, author, project, line) values ('2020-01-01 03:00Z', 1, 'agent:bot', 'shop', 'Old')`;
  await ledger.log({ text: "New" });
  await expect(sql`update outbox.journal set line = 'Rewritten'`).rejects.toThrow("append-only");
  expect((await ledger.rollup({ tz: "America/New_York" })).markdown).toMatch(
    /New \(agent:bot\)\n\n## 2019-12-31\n\n### shop\n\n- 22:00 Old/,
  );

  const relay = open(await login("relay"));
  const trim = () => trimLedger(relay, 90 * 86_400_000, 1);
  expect([await trim(), await trim(), await trim()]).toEqual([2, 1, 0]);
  expect((await ledger.runs()).runs).toMatchObject([{ number: 3 }]);
  expect((await ledger.journal()).entries).toMatchObject([{ text: "New" }]);
  expect((await ledger.questions()).questions).toMatchObject([{ question: "Still there?", run: null }]);
});
