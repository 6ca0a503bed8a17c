import type {
  Audit,
  Brief,
  Budget,
  Decision,
  DecisionCheck,
  JournalEntry,
  JournalFilter,
  NewDecision,
  NewEntry,
  OnceAnswer,
  Question,
  Run,
  RunClaim,
  RunEnding,
  RunFilter,
  RunProgress,
  Task,
  TaskSettings,
} from "@outbox/core";
import { setting, workingFolder } from "./environment.ts";
import { type Patience, persist } from "./persist.ts";
import type { Request } from "./transport.ts";

type Send = <Answer>(request: Request) => Promise<Answer>;

/** Runs, decisions and the journal. Where a run may be left out, the default is OUTBOX_RUN. A task is `NAME` or `AGENT/NAME`. */
export class Ledger {
  readonly #send: Send;
  readonly #patience: Patience;

  constructor(send: Send, patience: Patience) {
    this.#send = send;
    this.#patience = patience;
  }

  brief(): Promise<Brief> {
    return this.#get("/v1/brief");
  }

  /** Throws `OutboxError` with the code `halted` if the task is. */
  async start(claim: RunClaim): Promise<Run> {
    const { hostname } = await import("./files.ts");
    return this.#persist("/v1/runs", { host: hostname(), ...claim, id: claim.id ?? crypto.randomUUID() });
  }

  /** If the answer has `stop`, the run is past a limit. It is not retried, since steps and cost add up. */
  progress(id: string, progress: RunProgress): Promise<Run> {
    return this.#post(`${runPath(id)}/progress`, progress);
  }

  /** Checks the files among the outputs on this machine, and resolves the run. */
  async finish(id: string, ending: RunEnding): Promise<Run> {
    const { checkOutputs } = await import("./files.ts");
    return this.#persist(`${runPath(id)}/finish`, { files: await checkOutputs(ending.outputs ?? []), ...ending });
  }

  /** Checks claimed files again: of one run, or else of each task's latest run and ghosts that were made on this machine. */
  async verify(id?: string): Promise<Run[]> {
    const { checkFiles, checkOutputs, hostname } = await import("./files.ts");
    const isHere = ({ producer, files }: Run): boolean => producer.host === hostname() || files.length === 0;
    const runs = id
      ? [await this.run(id)]
      : (await this.#get<{ runs: Run[] }>("/v1/runs/to-verify")).runs.filter(isHere);
    const verified: Run[] = [];
    for (const run of runs) {
      // A run that was resolved over plain HTTP has had no check yet.
      const seen = await (run.files.length > 0 || !id
        ? checkFiles(run.files.map(({ path }) => path))
        : checkOutputs(run.receipt?.outputs ?? []));
      const files = [...new Map([...run.files, ...seen].map((file) => [file.path, file])).values()];
      verified.push(await this.#post(`${runPath(run.id)}/verify`, { files }));
    }
    return verified;
  }

  run(id: string): Promise<Run> {
    return this.#get(runPath(id));
  }

  runs(filter: RunFilter = {}): Promise<{ runs: Run[] }> {
    return this.#get("/v1/runs", { ...filter, ...(filter.task?.includes("/") && splitName(filter.task)) });
  }

  /** Raises an alarm. The answer comes in a later brief. */
  escalate(question: string, run = setting("OUTBOX_RUN")): Promise<Question> {
    return this.#persist("/v1/questions", { question, run });
  }

  questions(): Promise<{ questions: Question[] }> {
    return this.#get("/v1/questions");
  }

  /** For operators. */
  answer(id: number, answer: string): Promise<Question> {
    return this.#post(`/v1/questions/${id}/answer`, { answer });
  }

  tasks(): Promise<{ tasks: Task[] }> {
    return this.#get("/v1/tasks");
  }

  setTask(name: string, settings: TaskSettings): Promise<Task> {
    return this.#send({ method: "PUT", ...locateTask(name), body: settings });
  }

  /** For operators: ends a halt, and the alarms about what the task has done so far. */
  clearTask(name: string): Promise<Task> {
    return this.#send({ method: "POST", ...locateTask(name, "/clear") });
  }

  decide(decision: NewDecision): Promise<Decision> {
    return this.#persist("/v1/decisions", decision);
  }

  /** Go ahead only if it resolves with `allowed`. */
  check(target: string): Promise<DecisionCheck> {
    return this.#persist("/v1/decisions/check", { target, cwd: workingFolder() }, "Treat it as forbidden.");
  }

  decisions(all = false): Promise<{ decisions: Decision[] }> {
    return this.#get("/v1/decisions", { all });
  }

  /** For operators. `target` is a subject, or one decision's id. */
  lift(target: string | number, note?: string): Promise<{ lifted: Decision[] }> {
    return this.#post("/v1/decisions/lift", { [typeof target === "number" ? "id" : "subject"]: target, note });
  }

  /** Go ahead only if it resolves with `granted`. Keep the ticket if you may have to give the key back. */
  once(key: string, every: string, ticket: string = crypto.randomUUID()): Promise<OnceAnswer> {
    return this.#persist("/v1/once", { key, every, ticket }, "Do not go ahead.");
  }

  /** For an action that certainly did not happen. An operator needs no ticket. */
  release(key: string, ticket?: string): Promise<{ released: boolean }> {
    return this.#post("/v1/once/release", { key, ticket });
  }

  /** Log a tool call before making it, and make it only if the verdict is `allow`. */
  log(entry: NewEntry): Promise<JournalEntry & { stop: Budget | null }> {
    return this.#post("/v1/journal", { ...entry, run: entry.run ?? setting("OUTBOX_RUN") });
  }

  journal(filter: JournalFilter = {}): Promise<{ entries: JournalEntry[] }> {
    return this.#get("/v1/journal", filter);
  }

  rollup(scope: { project?: string; since?: string; tz?: string } = {}): Promise<{ markdown: string }> {
    return this.#get("/v1/rollup", scope);
  }

  /** For operators. */
  audit(since?: string): Promise<Audit> {
    return this.#get("/v1/audit", { since });
  }

  #get<Answer>(path: string, query?: object): Promise<Answer> {
    return this.#send({ method: "GET", path, query });
  }

  #post<Answer>(path: string, body: object): Promise<Answer> {
    return this.#send({ method: "POST", path, body });
  }

  #persist<Answer>(path: string, body: object, advice?: string): Promise<Answer> {
    const verdicts = { no: advice ?? "Nothing was recorded.", unknown: advice ?? "It may have been recorded." };
    return persist(() => this.#post(path, body), this.#patience, verdicts);
  }
}

function runPath(id: string): string {
  return `/v1/runs/${encodeURIComponent(id)}`;
}

function splitName(name: string): { task: string; agent?: string } {
  const slash = name.indexOf("/");
  return { task: name.slice(slash + 1), agent: slash > 0 ? name.slice(0, slash) : undefined };
}

function locateTask(name: string, action = ""): Pick<Request, "path" | "query"> {
  const { task, agent } = splitName(name);
  return { path: `/v1/tasks/${encodeURIComponent(task)}${action}`, query: { agent } };
}
