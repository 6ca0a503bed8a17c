import { type Message, type Problem, Refusal } from "@outbox/core";
import { draftSchema, limits, parseDraft } from "@outbox/core/draft";
import { admit, GroupCommit, type Submission, toSubmission } from "@outbox/db";
import { z } from "zod";
import type { ApiContext, App } from "../context.ts";
import { toProblem } from "../problems.ts";
import { messageSchema, problemSchema } from "../schemas.ts";

/** Bounds one commit, so that large mails do not hold up the drafts behind them for long. */
const mostBytesTogether = 4_000_000;

/** `parseDraft` does the checking: its errors name the fix. The schema only describes the body. */
const unchecked = () => (value: unknown) => ({ value });

export function draftRoutes(app: App, { sql, installation }: ApiContext): void {
  const intake = new GroupCommit<Submission, Message | Refusal>({
    write: (submissions) => admit(sql, submissions),
    fit: (waiting) => {
      let bytes = 0;
      const overflow = waiting.findIndex(({ json }) => {
        bytes += json.length;
        return bytes > mostBytesTogether;
      });
      return overflow === -1 ? waiting.length : overflow;
    },
  });
  const queue = async (agentId: number, typed: unknown): Promise<Message> => {
    const answer = await intake.add(toSubmission(agentId, parseDraft(typed)));
    if (answer instanceof Refusal) throw answer;
    return answer;
  };

  app.post(
    "/v1/messages",
    {
      config: { for: "agent" },
      validatorCompiler: unchecked,
      schema: {
        summary: "Queue a draft",
        description: "201 means queued, not sent. A repeat gives 200. The Idempotency-Key header may carry the key.",
        body: draftSchema,
        response: { 200: messageSchema, 201: messageSchema, default: problemSchema },
      },
    },
    async (request, reply) => {
      const answer = await queue(request.caller.id, withHeaderKey(request.body, request.headers["idempotency-key"]));
      return reply
        .code(answer.duplicate ? 200 : 201)
        .header("location", `/v1/messages/${answer.id}`)
        .send(answer);
    },
  );

  app.post(
    "/v1/messages/batch",
    {
      config: { for: "agent" },
      validatorCompiler: unchecked,
      schema: {
        summary: "Queue many drafts",
        description: "Each draft stands alone: the answer has a message or a problem for each, in order.",
        body: z.strictObject({ messages: z.array(draftSchema).max(limits.batch) }),
        response: {
          200: z.object({ results: z.array(z.union([messageSchema, problemSchema])) }),
          default: problemSchema,
        },
      },
    },
    async ({ caller, body }) => {
      const answers = draftsOf(body).map(async (typed): Promise<Message | Problem> => {
        try {
          return await queue(caller.id, typed);
        } catch (error) {
          if (error instanceof Refusal) return toProblem(error, installation.sandbox);
          throw error;
        }
      });
      return { results: await Promise.all(answers) };
    },
  );
}

function draftsOf(body: unknown): unknown[] {
  const { messages, ...others } = Object(body) as { messages?: unknown };
  const field = "messages";
  if (!Array.isArray(messages) || Object.keys(others).length > 0) {
    throw new Refusal("invalid", "A batch is an object with one field, messages, which is a list of drafts.", {
      field,
      fix: 'Send {"messages": [DRAFT, DRAFT]}.',
    });
  }
  if (messages.length > limits.batch) {
    throw new Refusal("too_large", `messages has ${messages.length} drafts; the limit is ${limits.batch}.`, {
      field,
      fix: "Split the batch. Nothing was queued.",
    });
  }
  return messages;
}

function withHeaderKey(body: unknown, header: string | string[] | undefined): unknown {
  if (typeof header !== "string" || header === "" || typeof body !== "object" || !body || Array.isArray(body))
    return body;
  // The IETF draft for this header puts the value in quotes, and most clients do not.
  const key = header.replace(/^"(.*)"$/, "$1");
  const inBody = (body as { key?: unknown }).key;
  if (inBody && String(inBody) !== key) {
    throw new Refusal("invalid", "The Idempotency-Key header and key differ.", {
      field: "key",
      fix: "Give the key once.",
    });
  }
  return { ...body, key };
}
