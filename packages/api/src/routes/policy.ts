import { type Gate, parseDuration } from "@outbox/core";
import { limits, parseRecipient } from "@outbox/core/draft";
import * as db from "@outbox/db";
import { z } from "zod";
import type { ApiContext, App } from "../context.ts";
import { shortText } from "../schemas.ts";

const byAddress = z.object({ address: shortText(400) });
const byKind = z.object({ kind: shortText(limits.kindLength).min(1).toLowerCase() });

const allowance = z.strictObject({
  limit: z.int().min(1).max(1e9).optional().describe("How many messages each recipient may get."),
  per: z
    .string()
    .transform(parseDuration)
    .pipe(
      z
        .number("must be a duration such as 22h")
        .min(1)
        .max(366 * 86_400_000, "may be at most 366d"),
    )
    .optional(),
});

export function policyRoutes(app: App, { sql }: ApiContext): void {
  const gateAfter = (change: Promise<void>): Promise<Gate> => change.then(() => db.readGate(sql));

  app.get(
    "/v1/recipients/:address",
    {
      config: { for: "both" },
      schema: { summary: "The latest messages to one person, from every agent", params: byAddress },
    },
    ({ caller, params }) => db.readRecipient(sql, caller, parseRecipient(params.address)),
  );
  app.get("/v1/agents", { schema: { summary: "Each agent's policy, and what it has used today" } }, async () => ({
    agents: await db.listAgents(sql),
  }));
  app.get("/v1/pauses", { schema: { summary: "What is paused" } }, async () => ({ pauses: await db.listPauses(sql) }));

  app.get("/v1/gate", { schema: { summary: "The rate gate's figures" } }, () => db.readGate(sql));
  app.put(
    "/v1/gate/kinds/:kind",
    {
      schema: {
        summary: "Declare a kind, or change its figures",
        params: byKind,
        body: allowance.extend({ outsideCap: z.boolean().optional(), grantedOnly: z.boolean().optional() }),
      },
    },
    ({ params, body }) => gateAfter(db.setKind(sql, params.kind, { ...body, perMs: body.per })),
  );
  app.delete(
    "/v1/gate/kinds/:kind",
    { schema: { summary: "Count a kind as general again", params: byKind } },
    ({ params }) => gateAfter(db.removeKind(sql, params.kind)),
  );
  app.put(
    "/v1/gate/overall",
    { schema: { summary: "Change the cap on all kinds together", body: allowance } },
    ({ body }) => gateAfter(db.setOverallCap(sql, { limit: body.limit, perMs: body.per })),
  );
  for (const [method, exempt, summary] of [
    ["put", true, "Exempt a person from the gate"],
    ["delete", false, "End an exemption"],
  ] as const) {
    app[method]("/v1/gate/exempt/:address", { schema: { summary, params: byAddress } }, ({ caller, params }) =>
      gateAfter(db.setExempt(sql, caller, parseRecipient(params.address), exempt)),
    );
  }

  app.get(
    "/v1/suppressions",
    {
      schema: {
        summary: "Who must not be written to, newest first",
        querystring: z.strictObject({
          search: shortText(400).optional().describe("Any part of the address."),
          limit: z.coerce.number().int().min(1).max(100_000).default(200),
        }),
      },
    },
    async ({ query }) => ({ suppressions: await db.listSuppressions(sql, query.limit, query.search) }),
  );
  app.post(
    "/v1/suppressions",
    {
      schema: {
        summary: "Stop all messages to these people, also those that are waiting",
        body: z
          .strictObject({
            address: shortText(400).optional(),
            addresses: z.array(shortText(400)).max(limits.batch).default([]),
            note: shortText(500).optional(),
          })
          .refine(({ address, addresses }) => address || addresses.length > 0, "give address or addresses"),
      },
    },
    async ({ caller, body: { address, addresses, note } }) => {
      const people = [...(address ? [address] : []), ...addresses].map((typed) => parseRecipient(typed, "address"));
      await db.suppress(sql, caller, people, note);
      return { suppressed: people };
    },
  );
  app.delete(
    "/v1/suppressions/:address",
    { schema: { summary: "Lift a suppression", params: byAddress } },
    async ({ params }) => {
      const person = parseRecipient(params.address, "address");
      await db.unsuppress(sql, person);
      return { lifted: person };
    },
  );
}
