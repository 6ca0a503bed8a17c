import { expect, test } from "vitest";
import { runningApi } from "../../../test/support/api.ts";
import { connectMcp } from "../../../test/support/mcp.ts";
import { outboxBin } from "../../../test/support/processes.ts";

test("an agent keeps its ledger through the tools, and cannot loosen a task's checks with them", async () => {
  const { apiUrl, agent, client, get } = await runningApi();
  const { ledger } = client();
  const wrapped = await ledger.start({ task: "report", requireReceipt: true, maxSteps: 1 });
  const env = { OUTBOX_URL: apiUrl, OUTBOX_TOKEN: agent.token, OUTBOX_RUN: wrapped.id };
  const { call } = await connectMcp({ command: process.execPath, args: [outboxBin, "mcp"], env });
  const says = async (name, args, pattern, isError = false) => {
    const answer = await call(name, args);
    expect(answer).toMatchObject({ text: expect.stringMatching(pattern), isError });
    return answer;
  };

  const { id } = await call("queue_email", { to: "bo@example.com", subject: "Report", text: "It is ready." });
  expect(await get(id)).toMatchObject({ run: wrapped.id });
  await says(
    "lock_decision",
    { subject: "legacy", reason: "Deleted", forbids: "legacy/**\nrestore *", tombstone: true },
    /removed on purpose/,
  );
  await says("check_decision", { target: "restore it" }, /^Forbidden.*Deleted/s, true);
  await says("claim_once", { key: "restart", every: "1h" }, /^Go ahead/);
  await says("claim_once", { key: "restart", every: "1h" }, /^Do not/, true);
  await says("log_line", { text: "Fetched May.", project: null }, /under report/);
  await says("log_tool_call", { tool: "deploy", action: "deploy", source: "external" }, /^deny/, true);
  await says("report_progress", { steps: 1, checkpoint: "page 41" }, /STOP/);
  await says("escalate", { question: "Which May?" }, /waiting for a person/);
  await says(
    "finish_run",
    { status: "partial", outputs: ["no-such-file.csv"], evidence: "41 pages", counts: "pages=41" },
    /ghost.*no-such-file.csv is missing/s,
  );
  await says("verify_run", {}, /ghost/);
  await says("read_brief", {}, new RegExp(`legacy.*page 41.*${id} to bo@example.com is queued.*Which May`, "s"));

  await says("start_run", { task: "my report" }, /^task: .*call again/s, true);
  await says("start_run", { task: "report", requireReceipt: false }, /not requireReceipt/, true);
  await says("lock_decision", { subject: "old", reason: "Gone", forbid: "old/**" }, /forbids.*not forbid\./, true);
  await says("start_run", { task: "report", maxCost: null, timeout: "" }, /was interrupted. Resume it.*page 41/s);
  expect((await ledger.tasks()).tasks).toMatchObject([{ requireReceipt: true }]);
});
