import {
  channels,
  type Evidence,
  evidenceMeanings,
  type Message,
  type MessageDetail,
  type Problem,
  priorities,
  refusalStatus,
  reviewActions,
  type Status,
  states,
} from "@outbox/core";
import { z } from "zod";

/** Free text that Postgres can store and a terminal can show. */
export const shortText = (most: number): z.ZodString =>
  z
    .string()
    .trim()
    .max(most)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, "must be one line of text");

export const messageId = z.guid("must be a message's id").toLowerCase();

const time = z.iso.datetime();
const state = z.enum(states);
const sandbox = z.literal(true).optional().describe("Present if nothing real is sent.");
const reason = z.object({ code: z.string(), message: z.string() });
const mailboxes = z.array(z.object({ address: z.string(), name: z.string().optional() }));
const receipt = z.object({
  provider: z.enum(["smtp", "twilio", "operator"]),
  id: z.string(),
  response: z.string(),
  at: time,
  evidence: z.enum(Object.keys(evidenceMeanings) as Evidence[]).optional(),
  segments: z.int().optional(),
  price: z.object({ amount: z.string(), currency: z.string() }).optional(),
  errorCode: z.int().optional(),
  sandbox,
});

// These describe answers for OpenAPI. `satisfies` keeps each in step with the type that the code answers with.

export const messageSchema = z
  .object({
    id: z.uuid(),
    state,
    duplicate: z.boolean(),
    attempts: z.int(),
    reason: reason.nullable(),
    receipt: receipt.nullable(),
    recipients: z.array(z.object({ address: z.string(), state, reason: reason.optional() })),
    needsReview: z.boolean(),
    channel: z.enum(channels),
    account: z.string(),
    agent: z.string(),
    key: z.string().nullable(),
    kind: z.string(),
    priority: z.enum(priorities),
    run: z.string().nullable(),
    metadata: z.unknown(),
    createdAt: time,
    dueAt: time,
    expiresAt: time,
    to: mailboxes,
    cc: mailboxes.optional(),
    bcc: mailboxes.optional(),
    replyTo: mailboxes.optional(),
    subject: z.string().optional(),
    inReplyTo: z.string().optional(),
    references: z.array(z.string()).optional(),
    attachments: z.array(z.object({ filename: z.string(), contentType: z.string(), size: z.int() })).optional(),
    segments: z.int().optional(),
    sandbox,
  })
  .meta({ id: "Message" }) satisfies z.ZodType<Message>;

export const messageDetailSchema = messageSchema
  .extend({
    text: z.string().optional(),
    html: z.string().optional(),
    from: z.string().optional(),
    actions: z.array(z.enum(reviewActions)),
    erasedAt: time.optional(),
    corrects: z.uuid().optional(),
    corrections: z.array(z.object({ address: z.string(), id: z.uuid() })).optional(),
    history: z.array(
      z.object({
        at: time,
        state,
        actor: z.string(),
        event: z.string(),
        attempt: z.int(),
        reason: reason.nullable(),
        receipt: receipt.nullable(),
      }),
    ),
  })
  .meta({ id: "MessageDetail" }) satisfies z.ZodType<MessageDetail>;

export const problemSchema = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.enum([...(Object.keys(refusalStatus) as (keyof typeof refusalStatus)[]), "internal"]),
    detail: z.string(),
    field: z.string().optional(),
    fix: z.string().optional(),
    id: z.uuid().optional(),
    reason: reason.optional(),
    earlier: z.uuid().optional(),
    reopensAt: time.optional(),
    sandbox,
  })
  .meta({ id: "Problem", description: "An RFC 9457 problem." }) satisfies z.ZodType<Problem>;

const health = z.enum(["ok", "failing", "unknown"]);

export const statusSchema = z.object({
  health,
  counts: z.record(state, z.int()),
  checks: z.array(
    z.object({
      id: z.string(),
      status: health,
      title: z.string(),
      expected: z.string().optional(),
      found: z.string().optional(),
      since: time.optional(),
      details: z.array(z.string()).optional(),
      next: z.string().optional(),
    }),
  ),
  sandbox,
}) satisfies z.ZodType<Status>;
