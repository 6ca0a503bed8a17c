import { readStateEntries } from "@outbox/db/readings";
import type { ApiContext, App } from "../context.ts";
import { toMetrics } from "../metrics.ts";
import { readStatus } from "../status.ts";

export function metricRoutes(app: App, { sql }: ApiContext): void {
  app.get("/metrics", { schema: { summary: "Health and counts, in Prometheus's text format" } }, async (_, reply) => {
    const registry = toMetrics(...(await Promise.all([readStatus(sql), readStateEntries(sql)])));
    return reply.type(registry.contentType).send(await registry.metrics());
  });
}
