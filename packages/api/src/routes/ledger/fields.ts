import { oneLine, parseDuration } from "@outbox/core";
import { slugPattern } from "@outbox/core/monitors";
import { z } from "zod";

export const forAgents = { for: "agent" } as const;
export const forBoth = { for: "both" } as const;

export const runId = z.guid("must be a run's id, which is a UUID").toLowerCase();

/** It is also the slug of the task's monitor. */
export const taskName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(slugPattern, "must be 1 to 100 letters, digits, hyphens and underscores");

export const span = z
  .string("must be a duration such as 30m")
  .transform(parseDuration)
  .pipe(
    z
      .number("must be a duration such as 30m")
      .min(1)
      .max(366 * 86_400_000, "may be at most 366d"),
  );

/** Words that are kept whole. Line breaks become spaces. */
export function prose(most: number): z.ZodType<string, string> {
  return z
    .string()
    .max(most)
    .transform((text) => oneLine(text, most))
    .pipe(z.string().min(1, "must not be blank"));
}

/** Any JSON, as text. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

export const taskSettings = {
  requireReceipt: z
    .boolean()
    .optional()
    .describe("An unverified run alarms. Each setting stays until it is given again."),
  oftenIdle: z.boolean().optional().describe("Runs with no output do not alarm."),
  haltAfter: z.int().min(0).max(100).optional().describe("Failures in a row after which it halts. 0 is never."),
};

export const paging = {
  before: z.coerce.number().int().min(0).optional().describe("Read on from this run's number, or this entry's id."),
  limit: z.coerce.number().int().min(1).max(500).optional(),
};
