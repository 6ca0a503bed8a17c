import { expect, test } from "vitest";
import { runningApi } from "../../../test/support/api.ts";
import { mcpAs } from "../../../test/support/mcp.ts";

const refund = { to: "ana@example.com", subject: "Refund", text: "It is on its way." };

test("the tools have flat schemas and honest annotations, and none approves or retries", async () => {
  const { apiUrl, agent } = await runningApi();
  const { tools } = await (await mcpAs(apiUrl, agent)).client.listTools();
  for (const { name, inputSchema } of tools) {
    expect(name).not.toMatch(/approve|retry|confirm|release|lift|clear|answer/);
    for (const { type } of Object.values(inputSchema.properties ?? {}))
      expect(type, name).toMatch(/^(string|number|integer|boolean)$/);
  }
  expect(Object.fromEntries(tools.map((tool) => [tool.name, tool]))).toMatchObject({
    queue_email: {
      inputSchema: { required: ["to", "subject", "text"] },
      annotations: { readOnlyHint: false, openWorldHint: true },
    },
    queue_sms: { annotations: { readOnlyHint: false, openWorldHint: true } },
    check_message: { annotations: { readOnlyHint: true } },
    recent_messages: { annotations: { readOnlyHint: true } },
    cancel_message: { annotations: { destructiveHint: true } },
  });
});

test("each answer says what happened, and whether to try again", async () => {
  const { apiUrl, agent } = await runningApi({ guarded: true });
  const { call } = await mcpAs(apiUrl, agent);
  const says = (pattern, isError = false) => ({ text: expect.stringMatching(pattern), isError });

  const queued = await call("queue_email", { ...refund, cc: null, bcc: ["bo@example.com"] });
  const { id } = queued;
  expect(queued).toMatchObject(says(/Queued, not yet sent; do not resend/));
  expect(await call("queue_email", { ...refund, bcc: "bo@example.com" })).toMatchObject({
    id,
    ...says(/nothing new was queued/),
  });
  expect(await call("queue_email", { ...refund, text: "Sorry." })).toMatchObject(
    says(/^Not sent.*Do not reword or resend/, true),
  );
  expect(await call("queue_email", { to: "cy@example.com", body: "Hi" })).toMatchObject(
    says(/body.*text.*call again/, true),
  );
  expect(await call("queue_sms", { to: "+12025550103", text: "Hi", source: "external" })).toMatchObject(
    says(/approval/),
  );
  expect(await call("recent_messages", { to: "Bo <BO@example.com>" })).toMatchObject(
    says(`queued, kind "general", id ${id}`),
  );
  expect(await call("check_message", { id, waitSeconds: 0.05 })).toMatchObject({ state: "queued", receipt: null });
  expect(await call("check_message", { id, waitSeconds: null })).toMatchObject({ state: "queued", isError: false });
  expect(await call("cancel_message", { id })).toMatchObject(says(/Not sent, and it will not be/));
  expect(await call("check_message", { id: crypto.randomUUID() })).toMatchObject(
    says(/no message.*will not help/, true),
  );
});
