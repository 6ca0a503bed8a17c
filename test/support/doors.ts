import { Outbox } from "@outbox/client";
import * as db from "@outbox/db";
import { expect } from "vitest";
import { open } from "./database.ts";
import { mcpAs } from "./mcp.ts";

const asRefusal = ({ code, id, detail, fix }) => (code === "blocked" ? { id } : { refused: `${detail} ${fix}` });
const asResult = (answer) => (answer.code ? asRefusal(answer) : { id: answer.id });

/**
 * Each way in, on a running stack. A door takes a list of drafts, in order, and gives for each either the `id` of a
 * message that is admitted or blocked, or the words with which it was `refused`.
 */
export const doors = {
  http: (stack, agent) =>
    oneByOne(async (draft) => {
      const headers = { authorization: `Bearer ${agent.token}` };
      const response = await fetch(`${stack.apiUrl}/v1/messages`, {
        method: "POST",
        headers,
        body: JSON.stringify(draft),
      });
      return asResult(await response.json());
    }),

  client(stack, agent) {
    const outbox = new Outbox({ url: stack.apiUrl, token: agent.token });
    return oneByOne((draft) => outbox.send(draft).then(asResult, ({ problem }) => asRefusal(problem)));
  },

  async mcp(stack, agent) {
    const { call } = await mcpAs(stack.apiUrl, agent);
    return oneByOne(async (draft) =>
      asResult(await call(String(draft.to).includes("@") ? "queue_email" : "queue_sms", draft)),
    );
  },

  cli: (stack, agent) => async (drafts) => {
    const input = drafts.map((draft) => JSON.stringify(draft)).join("\n");
    const { stdout } = await stack.cli(agent, ["send", "--file", "-", "--json"], { input });
    return stdout
      .trim()
      .split("\n")
      .map((line) => asResult(JSON.parse(line)));
  },

  async sql(stack, agent) {
    const sql = open(await db.setAgentLogin(stack.sql, stack.url, agent.name), { connections: 1 });
    return oneByOne(async (draft) => {
      const [{ id, error }] = await sql`select outbox.enqueue(${JSON.stringify(draft)}::text::jsonb) as id`.catch(
        (error) => [{ error }],
      );
      if (error) return { refused: `${error.message} ${error.detail ?? error.hint}` };
      await expect.poll(() => stack.state(id)).not.toBe("draft");
      const { reason } = await stack.get(id);
      return reason?.code === "invalid_draft" ? { refused: reason.message } : { id };
    });
  },
};

function oneByOne(offer) {
  return async (drafts) => {
    const results = [];
    for (const draft of drafts) results.push(await offer(draft));
    return results;
  };
}
