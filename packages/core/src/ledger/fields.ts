// The ledger as an operator reads it, the same in a terminal and in the console.
import { formatDuration } from "../duration.ts";
import type { JournalEntry, Run } from "./types.ts";
import { describeGhost } from "./wording.ts";

/** What a list should say of a run, beside its status. */
export function runNotes({ why, ghosts: [ghost], stop, status, startedOver, resumed, receipt }: Run): string {
  const notes = [
    ghost ? describeGhost(ghost) : why,
    stop && status !== "partial" && `It passed its limit on ${stop}.`,
    startedOver && "It started over.",
    resumed && "It resumed the run before.",
    receipt?.uncertain && status !== "unverified" && "Its receipt is uncertain.",
  ];
  return notes.filter(Boolean).join(" ");
}

/** Each label's lines. One that has none is to be left out. */
export function runFields({ producer, budget, receipt, ...run }: Run): Record<string, string[]> {
  const given = (...values: (string | null | false | undefined)[]): string[] =>
    values.filter((value) => typeof value === "string");
  const usage = (used: number, most: number | null): string[] =>
    given(most === null ? used > 0 && `${used}` : `${used} of ${most}`);
  return {
    Trigger: given(run.trigger),
    Producer: [
      given(
        producer.agent,
        producer.job,
        producer.commit && `commit ${producer.commit.slice(0, 12)}`,
        producer.host && `on ${producer.host}`,
      ).join(", "),
    ],
    "Exit code": given(run.exitCode !== null && `${run.exitCode}`),
    Steps: usage(run.steps, budget.steps),
    Cost: usage(run.cost, budget.cost),
    "Time limit": given(budget.timeMs !== null && formatDuration(budget.timeMs)),
    "It said": given(receipt?.status),
    Outputs: receipt?.outputs ?? [],
    Evidence: receipt?.evidence ?? [],
    Assertions: receipt?.assertions ?? [],
    "Failed assertions": receipt?.failedAssertions ?? [],
    Counts: Object.entries(receipt?.counts ?? {}).map(([name, number]) => `${name}: ${number}`),
    Issues: receipt?.issues ?? [],
    Files: run.files.map(({ path, state }) => `${path} (${state})`),
    Checkpoint: given(run.checkpoint),
    "Hand-off": given(run.handoff),
  };
}

export function describeEntry({ text, call }: JournalEntry): string {
  if (!call) return text ?? "";
  const { tool, action, source, input, output } = call;
  return `${tool} (${action}, asked by ${source})${input ? `: ${input}` : ""}${output ? ` → ${output}` : ""}`;
}
