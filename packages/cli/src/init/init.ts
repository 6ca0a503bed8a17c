import {
  type Check,
  type Draft,
  describeError,
  type Message,
  Refusal,
  Secret,
  SetupError,
  verdict,
} from "@outbox/core";
import { readOperatorEmail } from "@outbox/core/settings";
import { addCaller, type CallerRole, connect, listCallers, migrate, pingKeyOf, type Sql } from "@outbox/db";
import { type Context, createContext } from "../context.ts";
import { findDatabase } from "../database.ts";
import { examine } from "../doctor/doctor.ts";
import { exit, exitCodeOf } from "../exit.ts";
import { type AgentAccess, accessLines } from "../output/agent-access.ts";
import { outcomeLines } from "../output/messages.ts";
import { type Line, print, printError } from "../output/print.ts";
import { checkLines } from "../output/status.ts";
import { ownCommand } from "../up/welcome.ts";
import { DotEnv } from "./dot-env.ts";
import { interview } from "./interview.ts";
import { flagOf, type MailProvider, questions } from "./questions.ts";
import { Terminal } from "./terminal.ts";
import { sendTrials, trialDraft } from "./trial.ts";

export interface InitOptions extends Record<string, unknown> {
  mail?: MailProvider;
  set?: Record<string, string>;
  overwrite?: boolean;
  operator?: string;
  agent?: string;
  testTo?: string[];
}

interface Result {
  file: string;
  /** Names only. */
  written: string[];
  checks: Check[];
  operator?: { name: string; token: string };
  agent?: AgentAccess;
  tests: Message[];
}

const usualNames = { operator: "admin", agent: "assistant" };

/** What the steps of one run share. Results are said as they come, or with --json all at the end. */
interface Run {
  options: InitOptions;
  terminal?: Terminal;
  result: Result;
  say(...lines: Line[]): void;
}

/** Takes a folder from no settings to a working outbox. It can be run again: what is done already is kept. */
export async function init(before: Context, options: InitOptions): Promise<number> {
  if (before.sandbox) throw new SetupError("The sandbox needs no set-up. Run: outbox up --sandbox");
  const drafts = options.testTo?.map(trialDraft);
  const file = new DotEnv();
  const terminal = process.stdin.isTTY && process.stderr.isTTY && !before.json ? new Terminal() : undefined;
  const result: Result = { file: file.path, written: [], checks: [], tests: [] };
  const say = (...lines: Line[]): void => {
    if (!before.json) print(before, null, () => ["", ...lines]);
  };
  try {
    const given = { mail: options.mail, values: flagValues(options), overwrite: options.overwrite === true };
    const changes = await interview(file.values, given, terminal);
    file.write(changes);
    result.written = Object.keys(changes);
    say(
      `Written to ${file.path}: ${result.written.join(", ") || "nothing new"}`,
      "Only you can read it. Keep it out of version control, and out of your agents' reach.",
    );

    const context = createContext(before);
    // Alarms can be set up later, so here their absence is only a note.
    const hasWebhook = context.env.names().some((name) => name.startsWith("DISCORD_WEBHOOK_URL"));
    result.checks = (await examine(context)).map((check) =>
      check.id === "webhook" && !hasWebhook ? { ...check, status: "ok", advice: true } : check,
    );
    say(...result.checks.flatMap(checkLines));
    if (!fails(result, /^(settings:)?database/))
      await fillDatabase(context, { options, terminal, result, say }, drafts);
  } finally {
    terminal?.close();
  }
  const works = verdict(result.checks) === "ok";
  const next = works
    ? `Start it from this folder: ${ownCommand()} up`
    : `Fix what is failing, then run again: ${ownCommand()} init`;
  print(before, result, () => ["", next]);
  return works ? Math.max(exit.done, ...result.tests.map((test) => exitCodeOf(test, true))) : exit.failed;
}

function fails({ checks }: Result, ids: RegExp): boolean {
  return checks.some(({ id, status }) => ids.test(id) && status !== "ok");
}

async function fillDatabase(context: Context, run: Run, drafts: Draft[] | undefined): Promise<void> {
  const { result, terminal, say } = run;
  const { url, release } = await findDatabase(context);
  const sql = connect(url, { name: "init" });
  try {
    await migrate(url, false);
    await addCallers(context, sql, run);
    if (fails(result, /^(account:|redis)/)) return say("No test can be sent yet.");
    const wanted = drafts ?? (await askForTrial(context, terminal));
    if (wanted.length === 0) return;
    result.tests = await sendTrials(context, sql, url, wanted);
    say(...result.tests.flatMap(outcomeLines));
  } catch (error) {
    // A token cannot be shown again, so once there is one the result must be printed.
    if (!result.operator && !result.agent) throw error;
    const next = error instanceof Refusal ? error.details.fix : undefined;
    const failure: Check = { id: "init", status: "failing", title: describeError(error), next };
    result.checks.push(failure);
    say(...checkLines(failure));
  } finally {
    await sql.end({ timeout: 0 });
    await release();
  }
}

function flagValues(options: InitOptions): Record<string, string> {
  const flagged = questions.flatMap((question) => {
    const value = options[flagOf(question).key];
    return typeof value === "string" ? [[question.variable, value.trim()]] : [];
  });
  return { ...Object.fromEntries(flagged), ...options.set };
}

/** Makes the first operator and the first agent, or those that flags name, unless they exist. */
async function addCallers(context: Context, sql: Sql, { options, terminal, result, say }: Run): Promise<void> {
  const add = async (role: CallerRole): Promise<{ name: string; token: string } | undefined> => {
    const existing = await listCallers(sql, role);
    if (existing.some(({ name }) => name === (options[role] ?? name))) return undefined;
    return untilAccepted(options[role] ? undefined : terminal, async () => {
      const name =
        options[role] ?? (await terminal?.ask(`A name for the first ${role}`, usualNames[role])) ?? usualNames[role];
      return { name, token: (await addCaller(sql, role, name)).reveal() };
    });
  };
  result.operator = await add("operator");
  if (result.operator) {
    const { name, token } = result.operator;
    say(
      `The token of operator ${name}. Keep it from agents; it cannot be shown again:`,
      `  export OUTBOX_TOKEN=${token}`,
    );
  }
  const agent = await add("agent");
  if (!agent) return;
  result.agent = { ...agent, pingKey: pingKeyOf(new Secret(agent.token)) };
  say(...accessLines(context, result.agent));
}

async function askForTrial({ env }: Context, terminal: Terminal | undefined): Promise<Draft[]> {
  if (!terminal || !(await terminal.confirm("Send a real test message now?", false))) return [];
  return untilAccepted(terminal, async () => [
    trialDraft(await terminal.ask("To which address or number?", readOperatorEmail(env))),
  ]);
}

/** On a terminal, an answer that is refused is asked for again. */
async function untilAccepted<Value>(terminal: Terminal | undefined, attempt: () => Promise<Value>): Promise<Value> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!terminal || !(error instanceof Refusal) || !error.details.field) throw error;
      printError(error.message);
    }
  }
}
