import * as ledger from "@outbox/db/ledger";
import { z } from "zod";
import type { ApiContext, App } from "../../context.ts";
import { shortText } from "../../schemas.ts";
import { forAgents, forBoth, prose, runId, span, taskName, taskSettings } from "./fields.ts";

const one = {
  params: z.object({ name: taskName }),
  querystring: z.strictObject({
    agent: shortText(100).optional().describe("For an operator: the agent whose task it is."),
  }),
};

export function taskRoutes(app: App, { sql }: ApiContext): void {
  app.get(
    "/v1/tasks",
    { config: forBoth, schema: { summary: "List tasks, the halted first" } },
    async ({ caller }) => ({
      tasks: await ledger.listTasks(sql, caller),
    }),
  );
  app.put(
    "/v1/tasks/:name",
    { config: forBoth, schema: { summary: "Change a task's settings", ...one, body: z.strictObject(taskSettings) } },
    ({ caller, params, query, body }) => ledger.setTask(sql, caller, params.name, query.agent, body),
  );
  app.post(
    "/v1/tasks/:name/clear",
    { schema: { summary: "End a task's halt and its alarms", ...one } },
    ({ caller, params, query }) => ledger.clearTask(sql, caller, params.name, query.agent),
  );

  app.post(
    "/v1/questions",
    {
      config: forAgents,
      schema: {
        summary: "Escalate a question to a person",
        body: z.strictObject({ question: prose(2000), run: runId.optional() }),
      },
    },
    async ({ caller, body }, reply) =>
      reply.code(201).send(await ledger.escalate(sql, caller, body.question, body.run)),
  );
  app.get(
    "/v1/questions",
    { config: forBoth, schema: { summary: "The questions that wait, then the latest answers" } },
    async ({ caller }) => ({
      questions: await ledger.listQuestions(sql, caller),
    }),
  );
  app.post(
    "/v1/questions/:id/answer",
    {
      schema: {
        summary: "Answer a question",
        params: z.object({ id: z.coerce.number().int().min(0).max(2e9) }),
        body: z.strictObject({ answer: prose(2000) }),
      },
    },
    ({ caller, params, body }) => ledger.answerQuestion(sql, caller, params.id, body.answer),
  );

  app.get("/v1/brief", { config: forAgents, schema: { summary: "What an agent reads when it starts" } }, ({ caller }) =>
    ledger.readBrief(sql, caller),
  );
  app.get(
    "/v1/audit",
    {
      schema: {
        summary: "The weekly audit",
        querystring: z.strictObject({ since: span.optional().describe("The default is 7d.") }),
      },
    },
    ({ query }) => ledger.readAudit(sql, query.since),
  );
}
