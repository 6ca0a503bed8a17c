import { reviewActions, states } from "@outbox/core";
import { parseRecipient } from "@outbox/core/draft";
import type { BulkResult, ReviewGroup } from "@outbox/core/review";
import { z } from "zod";
import { messageSchema, shortText } from "./schemas.ts";

/** An empty one is refused: in a bulk action, a shell variable that is not set must not widen the choice. */
const name = (most: number): z.ZodOptional<z.ZodString> => shortText(most).min(1, "is empty").optional();

/** What lists and bulk actions pick messages by. */
export const criteria = {
  state: z.enum(states).optional(),
  code: name(100).describe("The reason's code."),
  agent: name(100),
  account: name(100),
  // An unescaped + in a query arrives as a space, which has been trimmed.
  to: name(400).overwrite((to) => to && parseRecipient(to.replace(/^(?=\d+$)/, "+"))),
  key: name(400),
  kind: name(100),
};

export const dryRunField = z.boolean().optional().describe("Answers as it would, and changes nothing.");
export const noteField = shortText(500).optional().describe("Goes into the history.");

export const reviewGroupSchema = z.object({
  state: z.enum(["unconfirmed", "dead", "bounced", "held", "blocked"]),
  code: z.string(),
  count: z.int(),
  since: z.iso.datetime(),
  agents: z.array(z.string()),
  reply: z.string().nullable(),
}) satisfies z.ZodType<ReviewGroup>;

export const bulkResultSchema = z.object({
  action: z.enum(reviewActions),
  dryRun: z.boolean(),
  countedAt: z.string(),
  count: z.int(),
  skipped: z.array(z.object({ why: z.string(), count: z.int() })),
  sample: z.array(messageSchema),
}) satisfies z.ZodType<BulkResult>;
