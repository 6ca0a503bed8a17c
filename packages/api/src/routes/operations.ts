import type { FullStatus } from "@outbox/core";
import { requireSchema, setPaused } from "@outbox/db";
import { z } from "zod";
import type { ApiContext, App } from "../context.ts";
import { problemSchema, shortText } from "../schemas.ts";
import { readStatus } from "../status.ts";
import { fullStatusSchema } from "../watch-schemas.ts";

const scope = z
  .strictObject({
    account: shortText(100).min(1).optional(),
    agent: shortText(100).min(1).optional(),
    note: shortText(500).optional(),
  })
  .refine(({ account, agent }) => !(account && agent), "name an account or an agent, not both");

export function operationRoutes(app: App, { sql, installation }: ApiContext): void {
  const label = installation.sandbox ? ({ sandbox: true } as const) : {};

  app.get(
    "/healthz",
    { config: { for: "anyone" }, schema: { summary: "200 if the API can reach its database", security: [] } },
    async () => {
      await requireSchema(sql, installation.sandbox);
      return { ok: true, ...label };
    },
  );

  app.get(
    "/v1/status",
    {
      schema: {
        summary: "The health of the whole system",
        response: { 200: fullStatusSchema, default: problemSchema },
      },
    },
    async (): Promise<FullStatus> => ({ ...(await readStatus(sql)), ...label }),
  );

  for (const [action, paused] of [
    ["pause", true],
    ["resume", false],
  ] as const) {
    const summary = `${paused ? "Stop" : "Resume"} sending for everything, one account or one agent`;
    app.post(`/v1/${action}`, { schema: { summary, body: scope } }, async ({ caller, body }) => {
      await setPaused(sql, caller, paused, body);
      return { paused, account: body.account ?? null, agent: body.agent ?? null, ...label };
    });
  }
}
