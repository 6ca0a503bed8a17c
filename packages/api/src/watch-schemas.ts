import type { FullStatus, Incident } from "@outbox/core";
import type { Monitor, MonitorDetail } from "@outbox/core/monitors";
import { z } from "zod";
import { statusSchema } from "./schemas.ts";

const time = z.iso.datetime();
const tally = <Key extends string>(...keys: Key[]) => z.record(z.enum(keys), z.int());

const checkSchema = statusSchema.shape.checks.element.extend({
  page: z.string().optional().describe("The console's page about it."),
  advice: z.boolean().optional().describe("It passes, but leaves a gap that the operator should know of."),
});

export const fullStatusSchema = statusSchema.extend({
  at: time,
  checks: z.array(checkSchema),
  review: tally("dead", "bounced", "unconfirmed", "held", "blocked"),
  oldestWaiting: z.object({ id: z.uuid(), agent: z.string(), since: time }).nullable(),
  lastDay: tally("sent", "failed", "blocked"),
  monitors: tally("total", "late", "stuck", "failing"),
  probes: tally("total", "failing"),
  decisionChanges: z.array(
    z.object({ subject: z.string(), change: z.enum(["locked", "lifted"]), by: z.string(), at: time }),
  ),
}) satisfies z.ZodType<FullStatus>;

export const incidentSchema = checkSchema
  .omit({ status: true, advice: true })
  .extend({
    check: z.string(),
    state: z.enum(["open", "acknowledged", "silenced", "resolved"]),
    openedAt: time,
    announcedAt: time.nullable(),
    resolvedAt: time.nullable(),
    acknowledged: z.object({ by: z.string(), at: time, note: z.string().nullable() }).nullable(),
    silenced: z.object({ by: z.string(), until: time, note: z.string().nullable() }).nullable(),
  })
  .meta({ id: "Incident" }) satisfies z.ZodType<Incident>;

export const monitorSchema = z
  .object({
    slug: z.string(),
    agent: z.string().nullable().describe("Null if it is the operators'."),
    status: z.enum(["new", "ok", "running", "late", "stuck", "failing"]),
    everyMs: z.number().nullable(),
    cron: z.string().nullable(),
    tz: z.string().nullable(),
    graceMs: z.number(),
    createdAt: time,
    finishedAt: time.nullable(),
    exitCode: z.int().nullable(),
    failingSince: time.nullable(),
    dueAt: time,
    deadline: time,
    oldestRun: z.object({ id: z.guid().nullable(), startedAt: time, deadline: time }).nullable(),
  })
  .meta({ id: "Monitor" }) satisfies z.ZodType<Monitor>;

export const monitorDetailSchema = monitorSchema.extend({
  pings: z.array(
    z.object({
      at: time,
      kind: z.enum(["start", "success", "fail", "log"]),
      runId: z.guid().nullable(),
      exitCode: z.int().nullable(),
      tookMs: z.number().nullable(),
      body: z.string().nullable(),
    }),
  ),
}) satisfies z.ZodType<MonitorDetail>;
