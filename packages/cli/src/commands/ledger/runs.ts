import { type Run, type RunClaim, type RunEnding, type RunFilter, type RunProgress, runStatuses } from "@outbox/core";
import { Argument, type Command, Option } from "commander";
import { apiClient } from "../../api-client.ts";
import type { Context } from "../../context.ts";
import { exit } from "../../exit.ts";
import { readText } from "../../input.ts";
import { print, printError } from "../../output/print.ts";
import { define, repeated, run, wholeNumber } from "../define.ts";
import { amount, currentRun, inLocalZone, withClaim } from "./options.ts";
import { addQuestionCommands } from "./tasks.ts";

type InRun<Options> = Options & { run: string };

interface FinishOptions extends Pick<RunEnding, "status" | "evidence" | "cost" | "handoff"> {
  run?: string;
  receipt?: string;
  output?: string[];
  assertion?: string[];
  issue?: string[];
  counts?: string;
}

export function addRunCommand(program: Command): void {
  const description = "Run a job on the record, or report on a run";
  const example = "run nightly-report --every 24h --require-receipt --max-time 20m -- ./report.sh";
  const runs = define(program, "run", description, example).usage("TASK [options] -- COMMAND");
  const wrapping = (command: Command): Command =>
    withClaim(command.arguments("<task> <command...>")).action(
      run(async (context, task: string, job: string[], claim: Omit<RunClaim, "task">) =>
        (await import("../../ledger/wrapper.ts")).wrap(context, inLocalZone({ task, ...claim }), job),
      ),
    );
  // Before a command, any word is the name of a task, even `verify` or `help`.
  if (process.argv.includes("--")) return void wrapping(runs);
  const wrap = wrapping(
    define(
      runs,
      "wrap",
      "Run a job, and read its receipt. With -- before the command, leave out the word wrap",
      "run wrap nightly-report ./report.sh",
      { isDefault: true },
    ),
  );
  runs.addHelpText("after", () => `\n${wrap.helpInformation()}`);
  addReportCommands(runs);
  addQuestionCommands(runs);
  addReadingCommands(runs);
}

async function report(context: Context, outcome: Run): Promise<Run> {
  const { runSummary } = await import("@outbox/core/ledger");
  print(context, outcome, () => runSummary(outcome));
  return outcome;
}

function addReportCommands(runs: Command): void {
  withClaim(define(runs, "start <task>", "Claim a run, and print its id", "run start nightly-report")).action(
    run(async (context, task: string, claim: Omit<RunClaim, "task">) => {
      const started = await apiClient(context, "agent").ledger.start(inLocalZone({ task, ...claim }));
      print(context, started, () => [started.id]);
      if (started.previous) printError(...(await import("@outbox/core/ledger")).runSummary(started));
    }),
  );

  const progress = (context: Context, id: string, made: RunProgress): Promise<Run> =>
    apiClient(context, "agent")
      .ledger.progress(id, made)
      .then((outcome) => report(context, outcome));
  define(runs, "step", "Count a step; exits 3 if the run must stop", "run step --cost 0.04")
    .addOption(currentRun().makeOptionMandatory())
    .option("--steps <number>", "how many", wholeNumber, 1)
    .option("--cost <amount>", "spent since the last report", amount)
    .action(
      run(async (context, { run, ...made }: InRun<RunProgress>) =>
        (await progress(context, run, made)).stop ? exit.refused : exit.done,
      ),
    );
  define(
    runs,
    "checkpoint <state>",
    "Save what a later run needs to carry on; - reads standard input",
    'run checkpoint "page 41 of 90"',
  )
    .addOption(currentRun().makeOptionMandatory())
    .action(
      run(async (context, state: string, { run }: InRun<object>) =>
        progress(context, run, { checkpoint: state === "-" ? await readText("checkpoint", "-", 1) : state }),
      ),
    );
  define(runs, "resume", "Take up the checkpoint of the interrupted run before this one", "run resume")
    .addOption(currentRun().makeOptionMandatory())
    .action(run((context, { run }: InRun<object>) => progress(context, run, { resume: true })));

  define(
    runs,
    "finish",
    "Resolve a run; exits 1 unless its receipt holds",
    'run finish --status complete --output report.md --evidence "42 rows read back"',
  )
    .addArgument(new Argument("[id]", "the run").default(process.env.OUTBOX_RUN, "OUTBOX_RUN"))
    .addOption(currentRun().hideHelp())
    .option("--receipt <file>", "read a TASK RECEIPT block from a file, or from standard input with -")
    .option("--status <status>", "complete, partial, assertion_failed or failed")
    .option("--output <text>", 'a file, "message ID", or anything else that it made; may be repeated', repeated)
    .option("--evidence <text>", "what shows that it worked; may be repeated", repeated)
    .option("--assertion <text>", "what it checked; may be repeated", repeated)
    .option("--issue <text>", "may be repeated", repeated)
    .option("--counts <text>", 'such as "rows=42, skipped=3"')
    .option("--cost <amount>", "the total", amount)
    .option("--handoff <text>", "what is done, and what is left")
    .action(
      run(async (context, given: string | undefined, options: FinishOptions) => {
        const { run, receipt, output, assertion, issue, counts, ...rest } = options;
        const id = given ?? run ?? runs.error("error: give the run's id, or set OUTBOX_RUN");
        const { parseReceipt, readCounts } = await import("@outbox/core/ledger");
        const ending = {
          ...(receipt && parseReceipt(await readText("--receipt", receipt))),
          ...rest,
          ...(output && { outputs: output }),
          ...(assertion && { assertions: assertion }),
          ...(issue && { issues: issue }),
          ...(counts && { counts: readCounts(counts) }),
        };
        const { status } = await report(context, await apiClient(context, "agent").ledger.finish(id, ending));
        return status === "complete" || status === "partial" ? exit.done : exit.failed;
      }),
    );
}

function addReadingCommands(runs: Command): void {
  define(
    runs,
    "verify [id]",
    "Check claimed files on this machine, and claimed messages; exits 1 on a ghost",
    "run verify",
  ).action(
    run(async (context, id: string | undefined) => {
      const verified = await apiClient(context, "operator").ledger.verify(id);
      const { verifiedLines } = await import("../../output/ledger.ts");
      print(context, { runs: verified }, () => verifiedLines(verified));
      return verified.some(({ ghosts }) => ghosts.length > 0) ? exit.failed : exit.done;
    }),
  );
  define(runs, "list", "List runs, newest first", "run list --status unverified")
    .option("--task <name>", "as TASK or AGENT/TASK")
    .option("--agent <name>", "of this agent")
    .addOption(new Option("--status <status>", "with this status").choices(runStatuses))
    .option("--limit <number>", "how many (default: 50)", wholeNumber)
    .action(
      run(async (context, filter: RunFilter) => {
        const page = await apiClient(context, "operator").ledger.runs(filter);
        const { runListLines } = await import("../../output/ledger.ts");
        print(context, page, () => runListLines(page.runs));
      }),
    );
  define(runs, "show <id>", "Show a run, its receipt and its journal", "run show ID").action(
    run(async (context, id: string) => {
      const { ledger } = apiClient(context, "operator");
      const [shown, { entries }] = [await ledger.run(id), await ledger.journal({ run: id, limit: 20 })];
      const { runLines } = await import("../../output/ledger.ts");
      print(context, shown, () => runLines(shown, entries));
    }),
  );
}
