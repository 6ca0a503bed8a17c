import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ledgerStack, outbox, receipt } from "../support/ledger.ts";

const worked = { status: "complete", outputs: ["42 rows"], evidence: ["read back 42 rows"] };

test("a job that says done and did nothing raises its alarm, and its honest twin raises none", async () => {
  const stack = await ledgerStack();
  const { job, ledger, bot, ana, home } = stack;
  const send = (to) => `id=$(${outbox} send --to ${to} --text "Your report is ready." --wait --json | cut -d'"' -f4)`;

  const [silent, hedged, lenient, honest, empty, mailed, unmailed] = await Promise.all([
    job("silent", ["--require-receipt"], "echo Done."),
    job("hedged", ["--require-receipt"], receipt("42 rows", "should be fine")),
    job("lenient", [], "echo Done."),
    job("honest", ["--require-receipt"], `echo 42 > honest.csv; ${receipt("honest.csv")}`),
    job("empty", [], `echo > empty.csv; ${receipt("empty.csv, lost.csv")}`),
    job("mailed", [], `${send("bo@example.com")}; ${receipt("message $id; sent the report to bo@example.com")}`),
    job("unmailed", [], receipt("sent the report to cy@example.com")),
  ]);
  expect(
    [silent, hedged, lenient, honest, empty, mailed, unmailed].map(({ code, json }) => [code, json.status]),
  ).toEqual(
    ["unverified", "unverified", "unverified", "complete", "ghost", "complete", "ghost"].map((status) => [0, status]),
  );
  expect((await stack.client().list({ to: "bo@example.com" })).messages).toMatchObject([{ run: mailed.json.id }]);

  for (const [task, outputs, oftenIdle] of [
    ["dry", ["none", "none", "none"], false],
    ["inbox", ["none", "none", "none"], true],
    ["patchy", ["none", "none", "3 rows", "none"], false],
  ]) {
    for (const output of outputs)
      await ledger.finish((await ledger.start({ task, oftenIdle })).id, { ...worked, outputs: [output] });
  }
  await ledger.start({ task: "patient" });
  const hung = await ledger.start({ task: "hung", timeout: "200ms" });
  for (let step = 1; step <= 6; step++) await ledger.log({ run: hung.id, text: `step ${step}` });

  await stack.start("watchdog");
  await stack.onlyOpen(
    "task:bot/silent",
    "task:bot/hedged",
    "ghost:bot/empty",
    "ghost:bot/unmailed",
    "idle:bot/dry",
    "unresolved:bot/hung",
  );
  await stack.alarm(/bot\/silent` is unverified.*It left no receipt/s);
  await stack.alarm(/bot\/hedged` is unverified.*should be fine/s);
  await stack.alarm(/empty\.csv` is empty.*lost\.csv` is missing/s);
  await stack.alarm(/message to `c\*\*\*@example.com` was never drafted/);
  await stack.alarm(/bot\/dry` produces no output/);
  const unresolved = await stack.alarm(
    new RegExp(`bot/hung. has an unresolved run.*${hung.id}. was claimed at ${hung.startedAt.slice(0, 10)}`, "s"),
  );
  expect(unresolved.match(/step \d/g)).toEqual(["step 2", "step 3", "step 4", "step 5", "step 6"]);

  for (const name of ["empty.csv", "lost.csv"]) writeFileSync(join(home, name), "42\n");
  rmSync(join(home, "honest.csv"));
  expect(await bot("run", "verify")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/of honest: .*honest\.csv is missing/s),
  });
  await ledger.finish(hung.id, worked);
  await ledger.finish((await ledger.start({ task: "silent" })).id, worked);
  await Promise.all([ana("task", "set", "bot/dry", "--often-idle"), ana("task", "clear", "unmailed")]);
  await stack.onlyOpen("task:bot/hedged", "ghost:bot/honest");
});

test("budgets stop a job, a task halts until it is cleared, and the audit names what is left", async () => {
  const stack = await ledgerStack();
  const { job, ledger, bot, ana } = stack;
  const saveOnStop = `trap '${outbox} run checkpoint "page 41"; exit' TERM`;
  const [hung, costly, thrifty, asserted] = await Promise.all([
    job("hung", ["--max-time", "200ms"], "sleep 600 & wait"),
    job("costly", ["--max-cost", "1"], `${saveOnStop}; ${outbox} run step --cost 1.5 & sleep 600 & wait`),
    job(
      "thrifty",
      ["--max-cost", "1", "--max-steps", "1", "--max-time", "5m"],
      `${outbox} run step --cost 1 && ${receipt("42 rows")}`,
    ),
    job("asserted", ["--every", "24h"], `echo '**ASSERTION FAILED:** 0 rows' >&2; ${receipt("42 rows")}`),
  ]);
  expect(hung).toMatchObject({
    code: 124,
    json: { status: "partial", stop: "time", handoff: expect.stringContaining("no checkpoint") },
  });
  expect(costly).toMatchObject({ code: 124, json: { status: "partial", stop: "cost", checkpoint: "page 41" } });
  expect(thrifty).toMatchObject({ code: 0, json: { status: "complete", stop: null, steps: 1, cost: 1 } });
  expect(asserted).toMatchObject({ code: 0, json: { status: "assertion_failed", why: "0 rows" } });

  const end = async (claim, ending) => ledger.finish((await ledger.start(claim)).id, ending);
  for (const exitCode of [1, 1]) await end({ task: "broken", haltAfter: 2, every: "1h" }, { exitCode });
  for (const exitCode of [1, 0, 1, 0]) await end({ task: "flaky", haltAfter: 2, maxSteps: 9 }, { ...worked, exitCode });
  await end({ task: "forgetful" }, { ...worked, status: "partial" });
  const interrupted = await ledger.start({ task: "forgetful" });
  await ledger.progress(interrupted.id, { checkpoint: "page 7" });
  await ledger.finish(interrupted.id, { exitCode: 137 });
  expect(await end({ task: "forgetful" }, worked)).toMatchObject({ startedOver: true });
  await ledger.finish((await ledger.start({ task: "tardy", every: "200ms" })).id, worked);

  const [refused, asked, cleared] = await Promise.all([
    job("broken", ["--halt-after", "0"], "echo ran"),
    bot("run", "escalate", "Refund twice?", "--run", costly.json.id, "--json"),
    bot("task", "clear", "broken"),
  ]);
  expect(refused).toMatchObject({ code: 3, stdout: expect.not.stringContaining("ran\n"), json: { code: "halted" } });
  expect(cleared).toMatchObject({ code: 1, stderr: expect.stringContaining("Only an operator") });

  await stack.start("watchdog", { WATCHDOG_AUDIT: "*/2 * * * * *" });
  // The failure of `asserted` is one alarm, though its monitor is failing too.
  await stack.onlyOpen(
    "task:bot/hung",
    "task:bot/asserted",
    "task:bot/broken",
    "monitor:bot/tardy",
    `question:${asked.json.id}`,
  );
  await stack.alarm(/bot\/broken` is halted.*outbox task clear bot\/broken/s);
  await stack.alarm(/bot\/hung` was stopped with nothing saved/);
  await stack.alarm(/has a question about `costly`.*Refund twice/s);
  await stack.alarm(/Audit: \d findings.*started over.*bot\/forgetful.*Budgets were hit/s);

  await Promise.all([ana("run", "answer", String(asked.json.id), "Only once."), ana("task", "clear", "bot/broken")]);
  expect((await bot("brief")).stdout).toMatch(
    /Checkpoint: "page 41".*"Refund twice\?" Answered by operator:ana: "Only once."/s,
  );
  await stack.onlyOpen("task:bot/hung", "task:bot/asserted", "monitor:bot/tardy");
  const [resumed, mended] = await Promise.all([
    job("costly", ["--resume"], receipt("from $OUTBOX_CHECKPOINT")),
    job("broken", [], receipt("42 rows")),
  ]);
  expect(resumed.json).toMatchObject({ resumed: true, startedOver: false, receipt: { outputs: ["from page 41"] } });
  expect(mended.json.status).toBe("complete");
});
