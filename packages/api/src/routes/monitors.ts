import { Secret } from "@outbox/core";
import { parseSchedule, slugPattern } from "@outbox/core/monitors";
import { pingKeyOf } from "@outbox/db";
import { findMonitor, listMonitors, listPings, monitorOwner, removeMonitor, saveMonitor } from "@outbox/db/monitors";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { ApiContext, App } from "../context.ts";
import { problemSchema, shortText } from "../schemas.ts";
import { monitorDetailSchema, monitorSchema } from "../watch-schemas.ts";

const slug = z.string().regex(slugPattern, "must be 1 to 100 lower-case letters, digits, hyphens and underscores");
const agent = shortText(100).optional().describe("For an operator: the agent whose monitor it is.");
const span = z.string("must be a duration such as 5m").max(30).optional();
const config = { for: "both" } as const;
const one = { params: z.object({ slug }), querystring: z.strictObject({ agent }) };
const saved = monitorSchema.extend({
  pingUrl: z.string().describe("With the caller's ping key. An operator has none, and gets PING_KEY in its place."),
});

export function monitorRoutes(app: App, { sql }: ApiContext): void {
  app.post(
    "/v1/monitors",
    {
      config,
      schema: {
        summary: "Add a monitor, or change its schedule",
        body: z.strictObject({
          slug,
          every: span,
          cron: shortText(200).optional(),
          tz: shortText(100).optional().describe("Needed with cron."),
          grace: span,
          agent,
        }),
        response: { 200: saved, 201: saved, default: problemSchema },
      },
    },
    async (request, reply) => {
      const { caller, body } = request;
      const schedule = parseSchedule(body);
      const created = await saveMonitor(sql, await monitorOwner(sql, caller, body.agent), body.slug, schedule, true);
      const { monitor } = await findMonitor(sql, caller, body.slug, body.agent);
      return reply.code(created ? 201 : 200).send({ ...monitor, pingUrl: pingUrl(request, body.slug) });
    },
  );

  app.get(
    "/v1/monitors",
    {
      config,
      schema: {
        summary: "List monitors, those in trouble first",
        response: { 200: z.object({ monitors: z.array(monitorSchema) }), default: problemSchema },
      },
    },
    async ({ caller }) => ({ monitors: await listMonitors(sql, caller) }),
  );

  app.get(
    "/v1/monitors/:slug",
    {
      config,
      schema: {
        summary: "Read a monitor and its latest pings",
        ...one,
        response: { 200: monitorDetailSchema, default: problemSchema },
      },
    },
    async ({ caller, params, query }) => {
      const { id, monitor } = await findMonitor(sql, caller, params.slug, query.agent);
      return { ...monitor, pings: await listPings(sql, id) };
    },
  );

  app.delete(
    "/v1/monitors/:slug",
    {
      config,
      schema: {
        summary: "Remove a monitor and its pings",
        ...one,
        response: { 200: monitorSchema, default: problemSchema },
      },
    },
    async ({ caller, params, query }) => {
      const { id, monitor } = await findMonitor(sql, caller, params.slug, query.agent);
      await removeMonitor(sql, id);
      return monitor;
    },
  );
}

/** At the address by which the caller reached the API. Only the key's hash is stored, so it comes from the token. */
function pingUrl({ caller, headers, host }: FastifyRequest, slug: string): string {
  const token = caller.role === "agent" && headers.authorization?.split(" ").at(-1);
  const scheme = headers["x-forwarded-proto"] === "https" ? "https" : "http";
  return `${scheme}://${host}/ping/${token ? pingKeyOf(new Secret(token)) : "PING_KEY"}/${slug}`;
}
