import { Refusal } from "@outbox/core";
import {
  callbackPath,
  findingResults,
  type HandedInReport,
  reportBytesRead,
  reportEvents,
} from "@outbox/core/receipts";
import { reportFindings, storeCallback, storeMailReport } from "@outbox/db/receipts";
import { z } from "zod";
import type { ApiContext, App } from "../context.ts";
import { messageSchema, problemSchema } from "../schemas.ts";

const reportSchema = z
  .object({
    id: z.uuid(),
    findings: z
      .object({
        result: z.enum(findingResults),
        messageId: z.uuid().optional(),
        recipients: z.array(
          messageSchema.shape.recipients.element.extend({ event: z.enum(reportEvents), suppressed: z.boolean() }),
        ),
      })
      .nullable()
      .describe("Null until a relay has judged it."),
  })
  .meta({ id: "Report" }) satisfies z.ZodType<HandedInReport>;

/** The API only stores evidence. A relay, which holds the credentials, judges it. */
export function evidenceRoutes(app: App, { sql, limits }: ApiContext): void {
  app.post(
    "/v1/reports",
    {
      schema: {
        summary: "Hand in a bounce or complaint",
        description: "`content` is the whole mail, in base64. A relay judges it.",
        body: z.strictObject({ content: z.base64().min(1, "must not be empty") }),
        response: { 202: reportSchema, default: problemSchema },
      },
    },
    async ({ caller, body }, reply) => {
      const raw = Buffer.from(body.content, "base64").subarray(0, reportBytesRead);
      const id = await storeMailReport(sql, raw, `operator:${caller.name}`);
      return reply.code(202).header("location", `/v1/reports/${id}`).send({ id, findings: null });
    },
  );

  app.get(
    "/v1/reports/:id",
    {
      schema: {
        summary: "What a relay made of a report",
        params: z.object({ id: z.guid("must be a report's id") }),
        response: { 200: reportSchema, default: problemSchema },
      },
    },
    async ({ params: { id } }) => {
      const findings = await reportFindings(sql, id);
      if (findings !== undefined) return { id, findings };
      throw new Refusal("not_found", "There is no such report.", { fix: "Findings are kept for a day." });
    },
  );

  app.register(async (forms: App) => {
    // The signature covers the fields exactly as they were sent.
    forms.addContentTypeParser("application/x-www-form-urlencoded", { parseAs: "string" }, (_request, form, done) =>
      done(null, form),
    );
    forms.post(
      callbackPath({ id: ":id", attempt: ":attempt", token: ":token" }),
      {
        config: { for: "anyone" },
        bodyLimit: 32_768,
        schema: {
          summary: "Twilio's status callback. A relay gives Twilio this URL with each text",
          security: [],
          params: z.object({ id: z.guid(), attempt: z.coerce.number().pipe(z.int32()), token: z.hex() }),
        },
      },
      async (request, reply) => {
        const { params, body: form, headers } = request;
        if (typeof form !== "string" || form.includes("\0"))
          throw new Refusal("bad_request", "The body is not a form.");
        const signature = String(headers["x-twilio-signature"] ?? "");
        if (await storeCallback(sql, { ...params, signature, form })) return reply.code(204).send();
        await limits.failures(request, reply);
        throw new Refusal("forbidden", "The token is not that attempt's.");
      },
    );
  });
}
