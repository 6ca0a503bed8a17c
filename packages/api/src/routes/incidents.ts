import { parseDuration } from "@outbox/core";
import { actOnIncident, listIncidents } from "@outbox/db/incidents";
import { z } from "zod";
import type { ApiContext, App } from "../context.ts";
import { problemSchema, shortText } from "../schemas.ts";
import { incidentSchema } from "../watch-schemas.ts";

const longestSilenceMs = 30 * 86_400_000;

const params = z.object({ id: shortText(100).describe("An incident's id, or a check's for its latest incident.") });
const response = { 200: incidentSchema, default: problemSchema };
const noted = z.strictObject({ note: shortText(500).optional() });

const span = z
  .string()
  .transform(parseDuration)
  .pipe(z.number("must be a duration such as 2h").positive().max(longestSilenceMs, "may be at most 30d"))
  .describe("For example 2h; at most 30d.");

export function incidentRoutes(app: App, { sql }: ApiContext): void {
  app.get(
    "/v1/incidents",
    {
      schema: {
        summary: "List the open incidents, and after them the latest that are over",
        querystring: z.strictObject({
          resolved: z.coerce.number().int().min(0).max(1000).default(0).describe("How many that are over."),
        }),
        response: { 200: z.object({ incidents: z.array(incidentSchema) }), default: problemSchema },
      },
    },
    async ({ query }) => ({ incidents: await listIncidents(sql, query.resolved) }),
  );

  app.post(
    "/v1/incidents/:id/acknowledge",
    { schema: { summary: "Stop its reminders. Anything new still alarms", params, body: noted, response } },
    ({ caller, params: { id }, body }) => actOnIncident(sql, caller, id, "acknowledge", body),
  );

  app.post(
    "/v1/incidents/:id/silence",
    {
      schema: {
        summary: "Hold back its check's alarms for a time",
        params,
        body: noted.extend({ for: span }),
        response,
      },
    },
    ({ caller, params: { id }, body }) =>
      actOnIncident(sql, caller, id, "silence", { forMs: body.for, note: body.note }),
  );

  app.post(
    "/v1/incidents/:id/unmute",
    { schema: { summary: "Take back an acknowledgement and a silence", params, body: z.strictObject({}), response } },
    ({ caller, params: { id } }) => actOnIncident(sql, caller, id, "unmute", {}),
  );
}
