import { movingStates, parseDuration, reviewActions } from "@outbox/core";
import { getMessage, listMessages, reviewMessage } from "@outbox/db";
import { inTransaction } from "@outbox/db/review";
import { z } from "zod";
import type { ApiContext, App } from "../context.ts";
import { criteria, dryRunField, noteField } from "../review-schemas.ts";
import { messageDetailSchema, messageId, messageSchema, problemSchema } from "../schemas.ts";
import { WaitingRoom } from "../waiting-room.ts";

const longestWaitMs = 300_000;

const params = z.object({ id: messageId });

/** Forms and templates leave `?state=` behind, which means no filter. */
const filter = z.preprocess(
  (query) => Object.fromEntries(Object.entries(query as object).filter(([, value]) => value !== "")),
  z.strictObject({
    ...criteria,
    review: z.stringbool().optional().describe("Only what waits for an operator."),
    limit: z.coerce.number().int().min(1).max(1000).optional(),
    cursor: messageId.optional(),
    partial: z.stringbool().optional().describe("Bounds a slow search: a short or empty page may still have a cursor."),
  }),
);

const wait = z
  .string()
  .transform(parseDuration)
  .pipe(z.number("must be a duration such as 30s").max(longestWaitMs, "may be at most 5m"))
  .describe("Holds the answer while the message is draft, queued, sending or retrying. For example 30s; at most 5m.");

const reviewSummaries = {
  retry: "Send a dead, bounced or unconfirmed message to those who have no copy",
  approve: "Release a held or blocked message",
  confirm: "Record an operator's word that an unconfirmed message was sent",
  discard: "Close a review without sending",
  cancel: "Stop a message that has not been handed over",
} as const;

export function messageRoutes(app: App, { sql }: ApiContext): void {
  const waitingRoom = new WaitingRoom(sql);
  app.addHook("preClose", async () => waitingRoom.releaseAll());

  app.get(
    "/v1/messages",
    {
      config: { for: "both" },
      schema: {
        summary: "List messages, newest first",
        querystring: filter,
        response: {
          200: z.object({ messages: z.array(messageSchema), cursor: z.string().nullable() }),
          default: problemSchema,
        },
      },
    },
    ({ caller, query }) => listMessages(sql, caller, query),
  );

  app.get(
    "/v1/messages/:id",
    {
      config: { for: "both" },
      schema: {
        summary: "Read a message and its history",
        params,
        querystring: z.strictObject({ wait: wait.optional() }),
        response: { 200: messageDetailSchema, default: problemSchema },
      },
    },
    async ({ caller, params: { id }, query }, reply) => {
      const message = await getMessage(sql, caller, id);
      if (!query.wait || !movingStates.includes(message.state)) return message;
      await waitingRoom.wait(id, query.wait, (leave) => reply.raw.once("close", leave));
      return getMessage(sql, caller, id);
    },
  );

  for (const action of reviewActions) {
    app.post(
      `/v1/messages/:id/${action}`,
      {
        config: { for: action === "cancel" ? "both" : "operator" },
        schema: {
          summary: reviewSummaries[action],
          params,
          body: z.strictObject({
            acceptDuplicate: z.boolean().optional().describe("Needed to retry an unconfirmed message."),
            dryRun: dryRunField,
            note: noteField,
          }),
          response: { 200: messageSchema, default: problemSchema },
        },
      },
      ({ caller, params: { id }, body }) =>
        inTransaction(sql, body.dryRun, (tx) => reviewMessage(tx, caller, id, action, body)),
    );
  }
}
