import { randomUUID } from "node:crypto";
import { isCheapGlob } from "@outbox/core/decisions";
import { limits } from "@outbox/core/draft";
import * as ledger from "@outbox/db/ledger";
import { z } from "zod";
import type { ApiContext, App } from "../../context.ts";
import { shortText } from "../../schemas.ts";
import { forBoth, prose, span } from "./fields.ts";

const glob = shortText(200)
  .min(1)
  .refine(isCheapGlob, "has too many wildcards or alternatives: write it as several globs");
const key = shortText(255).min(1);

const decision = z.strictObject({
  subject: glob.describe("What it is about. With no forbids or kinds, it is also what is forbidden."),
  reason: prose(2000),
  forbids: z.array(glob).max(20).optional().describe("Actions and paths, as globs."),
  kinds: z
    .array(shortText(limits.kindLength).min(1).toLowerCase())
    .max(20)
    .optional()
    .describe("Kinds of message. For operators."),
  reconsider: prose(2000).optional().describe("The condition for reconsidering it."),
  tombstone: z.boolean().optional().describe("It records something that was removed on purpose."),
});

export function decisionRoutes(app: App, { sql }: ApiContext): void {
  app.post(
    "/v1/decisions",
    { config: forBoth, schema: { summary: "Lock a decision, for every agent", body: decision } },
    async ({ caller, body }, reply) => {
      const { created, decision } = await ledger.lockDecision(sql, caller, body);
      return reply.code(created ? 201 : 200).send(decision);
    },
  );
  app.get(
    "/v1/decisions",
    {
      config: forBoth,
      schema: {
        summary: "The locked decisions",
        querystring: z.strictObject({ all: z.stringbool().optional().describe("The lifted ones too.") }),
      },
    },
    async ({ query }) => ({ decisions: await ledger.listDecisions(sql, query.all) }),
  );
  app.post(
    "/v1/decisions/check",
    {
      config: forBoth,
      schema: {
        summary: "Ask whether a decision forbids an action or path",
        body: z.strictObject({
          // Each line of a script is an action of its own.
          target: z
            .string()
            .transform((text) => text.trim().replace(/[\r\n]+/g, "; "))
            .pipe(prose(500)),
          cwd: shortText(1000).optional().describe("Where a relative path starts."),
        }),
      },
    },
    ({ caller, body }) => ledger.checkDecisions(sql, caller, body.target, body.cwd),
  );
  app.post(
    "/v1/decisions/lift",
    {
      schema: {
        summary: "Lift the decisions on a subject, or one by its id",
        body: z
          .strictObject({ subject: shortText(200).optional(), id: z.int32().optional(), note: prose(500).optional() })
          .refine(({ subject, id }) => (subject === undefined) !== (id === undefined), "give one of subject and id"),
      },
    },
    async ({ caller, body }) => ({ lifted: await ledger.liftDecisions(sql, caller, body) }),
  );

  app.post(
    "/v1/once",
    {
      config: forBoth,
      schema: {
        summary: "Take the right to do something once in a period. Act only if the answer is granted",
        body: z.strictObject({
          key,
          every: span,
          ticket: z.guid().optional().describe("A UUID of your own, which makes the request safe to repeat."),
        }),
      },
    },
    ({ caller, body }) => ledger.takeOnce(sql, caller, body.key, body.every, body.ticket ?? randomUUID()),
  );
  app.post(
    "/v1/once/release",
    {
      config: forBoth,
      schema: {
        summary: "Give a key back. An agent needs the ticket that took it",
        body: z.strictObject({ key, ticket: z.guid().optional() }),
      },
    },
    async ({ caller, body }) => ({ released: await ledger.releaseOnce(sql, caller, body.key, body.ticket) }),
  );
}
