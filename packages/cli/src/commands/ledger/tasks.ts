import type { TaskSettings } from "@outbox/core";
import type { Command } from "commander";
import { apiClient } from "../../api-client.ts";
import { exit } from "../../exit.ts";
import { print } from "../../output/print.ts";
import { define, run, wholeNumber } from "../define.ts";
import { currentRun, span, withTaskSettings } from "./options.ts";

const output = (): Promise<typeof import("../../output/ledger.ts")> => import("../../output/ledger.ts");

export function addTaskCommands(program: Command): void {
  const task = define(program, "task", "See or change the tasks that runs belong to", "task list");
  define(task, "list", "List tasks, the halted first", "task list").action(
    run(async (context) => {
      const [page, { taskLines }] = [await apiClient(context, "operator").ledger.tasks(), await output()];
      print(context, page, () => taskLines(page.tasks));
    }),
  );
  withTaskSettings(
    define(task, "set <name>", "Change a task's settings", "task set support-bot/inbox --often-idle"),
  ).action(
    run(async (context, name: string, settings: TaskSettings) => {
      const [changed, { taskLines }] = [
        await apiClient(context, "operator").ledger.setTask(name, settings),
        await output(),
      ];
      print(context, changed, () => taskLines([changed]));
    }),
  );
  define(
    task,
    "clear <name>",
    "As an operator: end a halt, and the alarms about its runs so far",
    "task clear support-bot/inbox",
  ).action(
    run(async (context, name: string) => {
      const cleared = await apiClient(context, "operator").ledger.clearTask(name);
      print(context, cleared, () => [
        `Cleared ${cleared.agent}/${cleared.name}. It may run, and its failures count from now.`,
      ]);
    }),
  );
}

export function addQuestionCommands(runs: Command): void {
  define(runs, "escalate <question>", "Alarm a person with a question", 'run escalate "Refund order 1042 twice?"')
    .addOption(currentRun())
    .action(
      run(async (context, question: string, options: { run?: string }) => {
        const asked = await apiClient(context, "agent").ledger.escalate(question, options.run);
        print(context, asked, () => [
          `Question ${asked.id} is waiting for a person. The answer will be in: outbox brief`,
        ]);
      }),
    );
  define(runs, "questions", "List the questions that wait, and the latest answers", "run questions").action(
    run(async (context) => {
      const [page, { questionLines }] = [await apiClient(context, "operator").ledger.questions(), await output()];
      print(context, page, () => questionLines(page.questions));
    }),
  );
  define(runs, "answer", "As an operator: answer a question", 'run answer 7 "No, once is enough."')
    .argument("<id>", "the question's", wholeNumber)
    .argument("<answer>")
    .action(
      run(async (context, id: number, answer: string) => {
        const answered = await apiClient(context, "operator").ledger.answer(id, answer);
        print(context, answered, () => [`Answered. ${answered.agent} reads it in its next brief.`]);
      }),
    );
}

export function addBriefCommand(program: Command): void {
  define(program, "brief", "What an agent reads when it starts", "brief").action(
    run(async (context) => {
      const brief = await apiClient(context, "agent").ledger.brief();
      const { briefLines } = await import("@outbox/core/ledger");
      print(context, brief, () => briefLines(brief));
    }),
  );
}

export function addAuditCommand(program: Command): void {
  define(program, "audit", "The Monday audit; exits 1 if it has findings", "audit")
    .option("--since <duration>", "how far back to look (default: 7d)", span)
    .action(
      run(async (context, { since }: { since?: string }) => {
        const [audit, { auditLines }] = [await apiClient(context, "operator").ledger.audit(since), await output()];
        print(context, audit, () => auditLines(audit));
        return audit.findings.length > 0 ? exit.failed : exit.done;
      }),
    );
}
