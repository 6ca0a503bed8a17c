import { Refusal, reviewActions } from "@outbox/core";
import { type ActivityRange, activityRanges } from "@outbox/core/review";
import { getAttachments, getMessage } from "@outbox/db";
import { correctRecipient, listReviewGroups, readActivity, reviewMany } from "@outbox/db/review";
import { z } from "zod";
import type { ApiContext, App } from "../context.ts";
import { bulkResultSchema, criteria, dryRunField, noteField, reviewGroupSchema } from "../review-schemas.ts";
import { messageDetailSchema, messageId, problemSchema, shortText } from "../schemas.ts";
import { sendUntrustedFile, sendUntrustedHtml } from "../untrusted.ts";

const params = z.object({ id: messageId });

const bulkRequest = z
  .strictObject({
    ids: z.array(messageId).min(1).max(10_000).optional(),
    ...criteria,
    all: z.boolean().optional().describe("Says that no filter is meant."),
    dryRun: dryRunField,
    countedAt: z.iso
      .datetime({ offset: true })
      .optional()
      .describe("From a dry run. What changed since is left alone."),
    note: noteField,
  })
  .refine(
    ({ dryRun, countedAt, note, ...choice }) => Object.values(choice).some(Boolean),
    "give ids, a filter, or all: true",
  );

export function reviewRoutes(app: App, { sql, installation }: ApiContext): void {
  const label = installation.sandbox ? ({ sandbox: true } as const) : {};

  app.get(
    "/v1/review",
    {
      schema: {
        summary: "What waits for a person, grouped by cause",
        response: { 200: z.object({ groups: z.array(reviewGroupSchema) }), default: problemSchema },
      },
    },
    async () => ({ groups: await listReviewGroups(sql), ...label }),
  );

  for (const action of reviewActions) {
    app.post(
      `/v1/review/${action}`,
      {
        schema: {
          summary: `Count or ${action} many messages, by id or by filter`,
          description: action === "retry" ? "An unconfirmed message is never among them." : undefined,
          body: bulkRequest,
          response: { 200: bulkResultSchema, default: problemSchema },
        },
      },
      async ({ caller, body }) => ({ ...(await reviewMany(sql, caller, action, body)), ...label }),
    );
  }

  app.post(
    "/v1/messages/:id/correct",
    {
      schema: {
        summary: "Send a dead or bounced message to the right recipient, as a new message",
        params,
        body: z.strictObject({
          to: shortText(400).min(1),
          replace: shortText(400).optional().describe("The wrong recipient, if several failed."),
          dryRun: dryRunField,
          note: noteField,
        }),
        response: { 201: messageDetailSchema, default: problemSchema },
      },
    },
    async ({ caller, params: { id }, body }, reply) =>
      reply.code(body.dryRun ? 200 : 201).send(await correctRecipient(sql, caller, id, body)),
  );

  app.get(
    "/v1/messages/:id/html",
    { schema: { summary: "A mail's HTML, as a page that runs and loads nothing", params } },
    async ({ caller, params: { id } }, reply) =>
      sendUntrustedHtml(reply, (await getMessage(sql, caller, id)).html ?? ""),
  );

  app.get(
    "/v1/messages/:id/attachments/:index",
    {
      schema: {
        summary: "Download an attachment, counted from 0",
        params: params.extend({ index: z.coerce.number().int().min(0) }),
      },
    },
    async ({ caller, params: { id, index } }, reply) => {
      const file = (await getMessage(sql, caller, id)).attachments?.[index];
      const content = (await getAttachments(sql, id))[index];
      if (!file || content === undefined)
        throw new Refusal("not_found", "There is no such attachment, or it is erased.");
      return sendUntrustedFile(reply, file.filename, Buffer.from(content, "base64"));
    },
  );

  app.get(
    "/v1/activity",
    {
      schema: {
        summary: "What has become of the messages drafted in each period",
        querystring: z.strictObject({ range: z.enum(Object.keys(activityRanges) as ActivityRange[]).default("24h") }),
      },
    },
    async ({ query: { range } }) => ({ periods: await readActivity(sql, range), ...label }),
  );
}
