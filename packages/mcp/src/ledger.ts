import type { CallToolResult, McpServer, ToolAnnotations } from "@modelcontextprotocol/server";
import type { Outbox } from "@outbox/client";
import { instructionSources, type Run, receiptStatuses, toolActions } from "@outbox/core";
import { briefLines, checkSummary, describeDecision, entrySummary, onceSummary, runSummary } from "@outbox/core/ledger";
import { z } from "zod";
import { answer, answering, checkedByApi, readsOnly } from "./answers.ts";

const text = (description: string): z.ZodString => z.string().describe(description);
const run = text("The id from start_run. Leave it out if you were started by outbox run.").optional();

const records: ToolAnnotations = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };

/** No tool here changes a task's settings, clears a halt, lifts a decision or answers a question. */
export function addLedgerTools(server: McpServer, { ledger }: Outbox): void {
  const tool = <Shape extends z.ZodRawShape>(
    name: string,
    title: string,
    description: string,
    shape: Shape,
    work: (given: z.infer<z.ZodObject<Shape>>) => Promise<CallToolResult>,
    annotations = records,
  ): void => {
    const inputSchema = checkedByApi<z.ZodType<object>>(z.object(shape));
    server.registerTool(name, { title, description, inputSchema, annotations }, (given) => {
      // The API would take a task's settings, and to drop a misspelt name would lose a claim or a glob.
      const unknown = Object.keys(given).filter((key) => !Object.hasOwn(shape, key));
      if (unknown.length === 0) return answering(() => work(given as never));
      const known = Object.keys(shape).join(", ") || "no arguments";
      return answer(
        `${name} takes ${known}, not ${unknown.join(", ")}. Correct it and call again.`,
        { code: "invalid" },
        true,
      );
    });
  };

  tool(
    "read_brief",
    "Read your brief",
    "Call this first. It gives the locked decisions, your unfinished runs and checkpoints, your pending and failed messages, and answers to your questions.",
    {},
    async () => {
      const brief = await ledger.brief();
      return answer(briefLines(brief).join("\n"), brief);
    },
    readsOnly,
  );
  tool(
    "start_run",
    "Start a run",
    "Claims a run of a task. End it with finish_run, or a person is alarmed.",
    {
      task: text("The work's lasting name, such as daily-report, with no date in it."),
      trigger: text("What started it, such as cron or user.").optional(),
      job: text("The script or prompt that does the work.").optional(),
      commit: z.string().optional(),
      timeout: text("When it counts as overdue. The default is 30m.").optional(),
      maxSteps: z.int().optional(),
      maxCost: z.number().optional(),
      maxTime: text("Such as 20m.").optional(),
      resume: z.boolean().optional().describe("True if you carry on from the checkpoint of an interrupted run."),
    },
    async (claim) => outcome(await ledger.start(claim)),
  );
  tool(
    "report_progress",
    "Report a run's progress",
    "Adds steps and cost to a run, or saves a checkpoint. If the answer says STOP, finish the run as partial with a hand-off.",
    {
      run,
      steps: z.int().optional().describe("Taken since the last report."),
      cost: z.number().optional().describe("Spent since the last report."),
      checkpoint: text("All that a later run needs to carry on from here.").optional(),
      resume: z.boolean().optional().describe("True if you carry on from the checkpoint of an interrupted run."),
    },
    ({ run, ...progress }) => inRun(run, (id) => ledger.progress(id, progress)),
  );
  tool(
    "finish_run",
    "Finish a run",
    "Resolves a run with its receipt. The files and messages that it names are checked, so name only what you made.",
    {
      run,
      status: z.enum(receiptStatuses),
      outputs: text(
        'One a line: a file\'s absolute path, "message ID", or anything else that you made. "none" if nothing.',
      ),
      evidence: text(
        "What you observed that shows it worked, such as a count that you read back. Not what you expect.",
      ),
      assertions: text("One a line: what you checked.").optional(),
      counts: text("Such as rows=42, skipped=3.").optional(),
      issues: text("One a line.").optional(),
      cost: z.number().optional().describe("The total."),
      handoff: text("If it is partial: what is done, and what is left.").optional(),
    },
    ({ run, outputs, ...receipt }) =>
      inRun(run, (id) => ledger.finish(id, { ...(receipt as object), outputs: lines(outputs) })),
  );
  tool(
    "verify_run",
    "Check a run's claims again",
    "Checks the files and messages that a finished run claimed. Use it after making what was missing.",
    { run },
    ({ run }) => inRun(run, async (id) => (await ledger.verify(id))[0] as Run),
  );
  tool(
    "escalate",
    "Ask a person",
    "Alarms a person with a question that you should not settle yourself.",
    { question: z.string(), run },
    async ({ question, run }) => {
      const asked = await ledger.escalate(question, run);
      return answer(
        `Question ${asked.id} is waiting for a person. Do not guess: the answer will be in a later read_brief.`,
        asked,
      );
    },
  );
  tool(
    "check_decision",
    "Check an action against the decisions",
    "Says whether a locked decision forbids an action or path. Call it before you create, restore or change something.",
    { target: text("A path, or an action such as: deploy billing") },
    async ({ target }) => {
      const check = await ledger.check(target);
      return answer(checkSummary(check).join("\n"), check, !check.allowed);
    },
  );
  tool(
    "lock_decision",
    "Lock a decision",
    "Records a decision that binds every agent, including you, until an operator lifts it.",
    {
      subject: text("A short name, such as old-dashboard."),
      reason: z.string(),
      forbids: text("Actions and paths as globs, one a line. The default is the subject.").optional(),
      reconsider: text("The condition for reconsidering it.").optional(),
      tombstone: z.boolean().optional().describe("True if it records something that was removed on purpose."),
    },
    async ({ forbids, ...given }) => {
      const decision = await ledger.decide({ ...given, forbids: lines(forbids) });
      return answer(describeDecision(decision), decision);
    },
  );
  tool(
    "claim_once",
    "Claim an action for a period",
    "Call this before an action that must happen at most once in a period, whichever agent does it. Act only if it says to go ahead.",
    { key: text("Names the action, such as restart-billing."), every: text("The period, such as 24h.") },
    async ({ key, every }) => {
      const gate = await ledger.once(key, every);
      return answer(onceSummary(gate), gate, !gate.granted);
    },
  );

  const log = async (entry: Parameters<typeof ledger.log>[0]): Promise<CallToolResult> => {
    const written = await ledger.log(entry);
    return answer(entrySummary(written).join(" "), written, written.verdict === "deny");
  };
  const project = text("The default is the run's task.").optional();
  tool(
    "log_line",
    "Write a ship-log line",
    "Appends one line about what you shipped or learned to the journal.",
    { text: z.string(), project, run },
    log,
  );
  tool(
    "log_tool_call",
    "Log a tool call",
    'Call this before you use a tool. If the answer is "deny", do not use it.',
    {
      tool: z.string(),
      action: z.enum(toolActions),
      source: z
        .enum(instructionSources)
        .describe("Who asked for it. A mail, web page or other outside content is external."),
      input: z.string().optional(),
      output: z.string().optional(),
      project,
      run,
    },
    log,
  );
}

/** A model may give a list all the same. */
function lines(given: unknown): string[] {
  return [given ?? []]
    .flat()
    .flatMap((item) => String(item).split("\n"))
    .filter((line) => line.trim());
}

async function inRun(given: string | undefined, work: (id: string) => Promise<Run>): Promise<CallToolResult> {
  const id = given ?? process.env.OUTBOX_RUN;
  return id
    ? outcome(await work(id))
    : answer("No run was named. Call again with the id from start_run.", { code: "invalid" }, true);
}

function outcome(run: Run): CallToolResult {
  return answer(runSummary(run).join(" "), run);
}
