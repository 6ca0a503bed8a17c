import { type Outbox, OutboxError, OutboxUnreachable } from "@outbox/client";
import { type Message, movingStates, type NewDraft, type Problem, Refusal } from "@outbox/core";
import type { Context } from "../context.ts";
import { exit, exitCodeOf, exitCodeOfProblem } from "../exit.ts";
import { readText } from "../input.ts";
import { print, printError } from "../output/print.ts";
import { awaitOutcome, reportUnqueued } from "./outcome.ts";

interface Entry {
  /** From 1: a line of the file, or a place in a JSON list. */
  line: number;
  size: number;
  draft?: NewDraft;
  result?: Message | Pick<Problem, "code" | "detail" | "fix">;
}

const mostFileMb = 250;
const batchDrafts = 1000;
const batchCharacters = 4_000_000;
/** The code that most needs the caller's attention comes first. */
const worstFirst = [exit.notKnownSent, exit.failed, exit.badUsage, exit.refused];

/** Queues each draft of a file. One that fails holds up no other. */
export async function sendFile(
  context: Context,
  outbox: Outbox,
  path: string,
  defaults: Partial<NewDraft>,
  waitMs: number | undefined,
): Promise<number> {
  const entries = entriesOf(await readText("--file", path, mostFileMb));
  if (entries.length === 0) {
    throw new Refusal("invalid", "There is no draft to send.", { fix: "Give --to, or one JSON draft on each line." });
  }
  const exitCodes = new Set<number>();
  const tally = new Map<string, number>();
  const report = ({ line, result }: Entry): void => {
    if (!result) return;
    const failed = "code" in result;
    const exitCode = failed ? exitCodeOfProblem(result.code) : exitCodeOf(result, waitMs !== undefined);
    const label = failed ? result.code : result.duplicate ? "repeated" : result.state;
    exitCodes.add(exitCode);
    tally.set(label, (tally.get(label) ?? 0) + 1);
    const words = failed ? [result.detail, result.fix] : [`${result.id} is ${result.state}.`, result.reason?.message];
    print(context, { line, ...result }, () =>
      exitCode === exit.done ? [] : [`Line ${line}: ${words.filter(Boolean).join(" ")}`],
    );
  };

  let done = 0;
  for (const batch of inBatches(entries)) {
    try {
      await queue(outbox, batch, defaults);
    } catch (error) {
      if (!(error instanceof OutboxUnreachable)) throw error;
      exitCodes.add(reportUnqueued(context, error));
      printError(`That is about line ${batch[0]?.line} and later. The ${done} drafts before it were answered.`);
      break;
    }
    done += batch.length;
    if (waitMs === undefined) for (const entry of batch) report(entry);
    if (batch.length < entries.length) printError(`${done} of ${entries.length} drafts`);
  }
  if (waitMs !== undefined) {
    const deadline = Date.now() + waitMs;
    for (const entry of entries) {
      const { result } = entry;
      if (result && "state" in result && movingStates.includes(result.state)) {
        entry.result = await awaitOutcome(outbox, result, Math.max(0, deadline - Date.now()));
      }
      report(entry);
    }
  }
  const summary = [...tally].map(([label, count]) => `${count} ${label}`).join(", ");
  if (!context.json && summary) print(context, {}, () => [`${summary}.`]);
  return worstFirst.find((code) => exitCodes.has(code)) ?? exit.done;
}

async function queue(outbox: Outbox, batch: Entry[], defaults: Partial<NewDraft>): Promise<void> {
  const readable = batch.filter(({ result }) => !result);
  try {
    const results = await outbox.sendBatch(readable.map(({ draft }) => withDefaults(draft as NewDraft, defaults)));
    for (const [index, entry] of readable.entries()) entry.result = results[index];
  } catch (error) {
    // A line that is too large for a request is alone in its batch.
    if (!(error instanceof OutboxError && error.code === "too_large")) throw error;
    for (const entry of readable) entry.result = error.problem;
  }
}

/** Null and empty fields count as absent. A flag that asks for approval holds for every line. */
function withDefaults(draft: NewDraft, defaults: Partial<NewDraft>): NewDraft {
  const given = Object.entries(draft).filter(([, value]) => !/^(null|\[\]|" *")$/.test(JSON.stringify(value)));
  const approval = {
    ...(defaults.hold && { hold: true }),
    ...(defaults.source === "external" && { source: "external" }),
  };
  return { ...defaults, ...Object.fromEntries(given), ...approval } as NewDraft;
}

function entriesOf(text: string): Entry[] {
  // One draft spread over several lines, or a list of them, is JSON but not JSON Lines.
  const whole = parseJson(text);
  const lines = whole === undefined ? text.split(/\r\n?|\n/) : [whole].flat().map((draft) => JSON.stringify(draft));
  return lines.flatMap((source, index): Entry[] => {
    if (source.trim() === "") return [];
    const [line, draft] = [index + 1, parseJson(source.trim())];
    if (typeof draft === "object" && draft !== null && !Array.isArray(draft)) {
      return [{ line, size: source.length, draft: draft as NewDraft }];
    }
    const fix = "Write one draft on each line, in UTF-8, with line breaks inside strings as \\n.";
    return [{ line, size: 0, result: { code: "invalid", detail: "It is not a JSON object.", fix } }];
  });
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function inBatches(entries: Entry[]): Entry[][] {
  const batches: Entry[][] = [];
  let size = 0;
  for (const entry of entries) {
    const last = batches.at(-1);
    size += entry.size;
    if (last && last.length < batchDrafts && size <= batchCharacters) last.push(entry);
    else {
      batches.push([entry]);
      size = entry.size;
    }
  }
  return batches;
}
