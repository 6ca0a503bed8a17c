import { type Message, Refusal } from "@outbox/core";
import { draftSchema, parseDraft } from "@outbox/core/draft";
import { admit, GroupCommit, type Submission, toSubmission } from "@outbox/db";
import type { ApiContext, App } from "../context.ts";
import { messageSchema, problemSchema } from "../schemas.ts";

/** Bounds one commit, so that large mails do not hold up the drafts behind them for long. */
const mostBytesTogether = 4_000_000;

/** `parseDraft` does the checking: its errors name the fix. The schema only describes the body. */
const unchecked = () => (value: unknown) => ({ value });

export function draftRoutes(app: App, { sql }: ApiContext): void {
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
      const draft = parseDraft(withHeaderKey(request.body, request.headers["idempotency-key"]));
      const answer = await intake.add(toSubmission(request.caller.id, draft));
      if (answer instanceof Refusal) throw answer;
      return reply
        .code(answer.duplicate ? 200 : 201)
        .header("location", `/v1/messages/${answer.id}`)
        .send(answer);
    },
  );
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
