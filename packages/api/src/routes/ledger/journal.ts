import { instructionSources, type NewEntry, oneLine, Refusal, toolActions } from "@outbox/core";
import { findTimeZone } from "@outbox/core/monitors";
import * as ledger from "@outbox/db/ledger";
import { z } from "zod";
import type { ApiContext, App } from "../../context.ts";
import { shortText } from "../../schemas.ts";
import { asText, forBoth, paging, prose, runId, span } from "./fields.ts";

const project = shortText(100).min(1).toLowerCase().optional();
const excerpt = z
  .unknown()
  .transform((value) => oneLine(asText(value), 500))
  .optional()
  .describe("Text or JSON. Its first 500 characters are kept.");
const word = z.string().trim().toLowerCase();

const entry = z
  .strictObject({
    project: project.describe("The default is the run's task, or else general."),
    run: runId.optional(),
    text: prose(2000).optional().describe("A ship-log line. For a tool call, give tool, action and source instead."),
    tool: prose(200).optional(),
    action: word
      .pipe(z.enum(toolActions))
      .optional()
      .describe(`One of ${toolActions.join(", ")}.`),
    source: word
      .pipe(z.enum(instructionSources))
      .optional()
      .describe(`Who asked for the call: ${instructionSources.join(", ")}.`),
    input: excerpt,
    output: excerpt,
  })
  .refine(
    ({ text, tool, action, source, input, output }) =>
      text ? !(tool ?? action ?? source ?? input ?? output) : tool && action && source,
    "give text for a ship-log line, or else all of tool, action and source for a tool call",
  );

export function journalRoutes(app: App, { sql }: ApiContext): void {
  app.post(
    "/v1/journal",
    {
      config: forBoth,
      schema: {
        summary: "Append a ship-log line or a tool call. Make the call only if the verdict is allow",
        body: entry,
      },
    },
    async ({ caller, body }, reply) => reply.code(201).send(await ledger.appendEntry(sql, caller, body as NewEntry)),
  );
  app.get(
    "/v1/journal",
    {
      config: forBoth,
      schema: {
        summary: "Read the journal, newest first",
        querystring: z.strictObject({ project, run: runId.optional(), flagged: z.stringbool().optional(), ...paging }),
      },
    },
    async ({ caller, query }) => ({ entries: await ledger.listEntries(sql, caller, query) }),
  );
  app.get(
    "/v1/rollup",
    {
      config: forBoth,
      schema: {
        summary: "The ship-log lines as one Markdown history",
        querystring: z.strictObject({ project, since: span.optional(), tz: shortText(100).default("UTC") }),
      },
    },
    async ({ caller, query }) => {
      // PostgreSQL reads a bare offset with the opposite sign.
      const zone = /^[a-z]/i.test(query.tz) && findTimeZone(query.tz);
      if (!zone)
        throw new Refusal("invalid", "The time zone is not known.", {
          field: "tz",
          fix: "Give one such as UTC or America/New_York.",
        });
      return { markdown: await ledger.readRollup(sql, caller, zone, query.project, query.since) };
    },
  );
}
