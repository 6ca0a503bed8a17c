import { randomUUID } from "node:crypto";
import { budgets, oneLine, receiptStatuses, runStatuses } from "@outbox/core";
import { readCounts, readStatus, receiptLimits } from "@outbox/core/ledger";
import { parseSchedule } from "@outbox/core/monitors";
import * as ledger from "@outbox/db/ledger";
import { saveMonitor } from "@outbox/db/monitors";
import { z } from "zod";
import type { ApiContext, App } from "../../context.ts";
import { shortText } from "../../schemas.ts";
import { asText, forAgents, forBoth, paging, runId, span, taskName, taskSettings } from "./fields.ts";

const params = z.object({ id: runId });
const steps = z.int().min(0).max(1e9).optional();
const cost = z.number().min(0).max(1e9).optional();

/** A receipt is clipped, not refused: a refusal would leave its run unresolved. */
const clipped = (most: number): z.ZodType<string, string> => z.string().transform((text) => oneLine(text, most));
const lines = z
  .union([z.string(), z.array(z.string())])
  .transform((given) =>
    [given]
      .flat()
      .flatMap((text) => text.split("\n"))
      .map((line) => oneLine(line, receiptLimits.itemLength))
      .filter(Boolean)
      .slice(0, receiptLimits.items),
  )
  .optional();
const files = z
  .array(z.strictObject({ path: clipped(5000), state: z.enum(["present", "missing", "empty"]) }))
  .max(receiptLimits.items);

const claim = z.strictObject({
  task: taskName,
  id: runId.optional().describe("Give one to make the request safe to repeat."),
  trigger: clipped(100).optional().describe("What started it, such as cron."),
  job: clipped(200).optional(),
  commit: clipped(100).optional(),
  host: clipped(255).optional(),
  timeout: span.optional().describe("When it is overdue. The default is 30m, or a minute after maxTime."),
  maxSteps: steps,
  maxCost: cost,
  maxTime: span.optional(),
  resume: z.boolean().optional(),
  elapsedMs: z
    .int()
    .min(0)
    .max(366 * 86_400_000)
    .default(0),
  ...taskSettings,
  every: shortText(30).optional().describe("This, or cron and tz, registers the task's monitor."),
  cron: shortText(200).optional(),
  tz: shortText(100).optional(),
  grace: shortText(30).optional(),
});

const progress = z.strictObject({
  steps,
  cost,
  checkpoint: z
    .unknown()
    .transform(asText)
    .pipe(
      z
        .string()
        .min(1)
        .max(20_000)
        .regex(/^[^\0\p{Cs}]*$/u, "must be text"),
    )
    .optional()
    .describe("Text or JSON, of up to 20,000 characters."),
  resume: z.boolean().optional(),
});

const ending = z.strictObject({
  status: z
    .string()
    .max(200)
    .transform(readStatus)
    .pipe(z.enum(receiptStatuses))
    .nullish()
    .describe(`One of ${receiptStatuses.join(", ")}.`),
  task: clipped(200).optional(),
  outputs: lines,
  evidence: lines,
  assertions: lines,
  failedAssertions: lines,
  issues: lines,
  counts: z
    .union([z.string().max(4000).transform(readCounts), z.record(shortText(100), z.number())])
    .transform((counts) => Object.fromEntries(Object.entries(counts).slice(0, receiptLimits.items)))
    .optional(),
  exitCode: z.int32().optional(),
  steps,
  cost,
  handoff: clipped(4000)
    .transform((text) => text || undefined)
    .optional(),
  stoppedBy: z.enum(budgets).optional(),
  tail: z
    .string()
    .transform((text) => text.slice(-receiptLimits.tailLength).replace(/[\0\p{Cs}]/gu, ""))
    .optional(),
  files: files.optional().describe("The claimed files, as checked where they are."),
});

export function runRoutes(app: App, { sql }: ApiContext): void {
  app.post(
    "/v1/runs",
    { config: forAgents, schema: { summary: "Claim a run", body: claim } },
    async ({ caller, body }, reply) => {
      if ([body.every, body.cron, body.tz, body.grace].some((given) => given !== undefined)) {
        await saveMonitor(sql, caller.id, body.task, parseSchedule(body), true);
      }
      return reply.code(201).send(await ledger.startRun(sql, caller, { ...body, id: body.id ?? randomUUID() }));
    },
  );
  app.post(
    "/v1/runs/:id/progress",
    {
      config: forAgents,
      schema: {
        summary: "Add steps and cost, or save a checkpoint. Stop if the answer has stop",
        params,
        body: progress,
      },
    },
    ({ caller, params, body }) => ledger.advanceRun(sql, caller, params.id, body),
  );
  app.post(
    "/v1/runs/:id/finish",
    {
      config: forAgents,
      schema: { summary: "Resolve a run with its receipt. The first ending stands", params, body: ending },
    },
    ({ caller, params, body }) => ledger.finishRun(sql, caller, params.id, body),
  );
  app.post(
    "/v1/runs/:id/verify",
    {
      config: forBoth,
      schema: { summary: "Report a run's claimed files as they are now", params, body: z.strictObject({ files }) },
    },
    ({ caller, params, body }) => ledger.verifyRun(sql, caller, params.id, body.files),
  );

  const querystring = z.strictObject({
    task: taskName.optional(),
    agent: shortText(100).optional(),
    status: z.enum(runStatuses).optional(),
    ...paging,
  });
  app.get(
    "/v1/runs",
    { config: forBoth, schema: { summary: "List runs, newest first", querystring } },
    async ({ caller, query }) => ({
      runs: await ledger.listRuns(sql, caller, query),
    }),
  );
  app.get(
    "/v1/runs/to-verify",
    { config: forBoth, schema: { summary: "Each task's latest run with claims, and its ghosts" } },
    async ({ caller }) => ({
      runs: await ledger.listRunsToVerify(sql, caller),
    }),
  );
  app.get("/v1/runs/:id", { config: forBoth, schema: { summary: "Read a run", params } }, ({ caller, params }) =>
    ledger.readRun(sql, caller, params.id),
  );
}
