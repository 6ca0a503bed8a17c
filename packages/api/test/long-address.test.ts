import { expect, test } from "vitest";
import { runningApi } from "../../../test/support/api.ts";

test("an address of the greatest length can be looked up by path", async () => {
  const { post, request, agent } = await runningApi();
  const to = `${"a+".repeat(31)}aa@${"b".repeat(63)}.${"c".repeat(63)}.${"d".repeat(49)}.example.com`;
  expect(to).toHaveLength(254);
  const { body: message } = await post({ to, text: "Your order has shipped." });
  const answer = await request(agent, "GET", `/v1/recipients/${encodeURIComponent(to)}`);
  expect(answer).toMatchObject({ status: 200, body: { messages: [{ id: message.id }] } });
});
