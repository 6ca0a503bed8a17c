import { expect, test } from "vitest";
import { runningApi } from "../../../test/support/api.ts";
import { OutboxError } from "../src/index.ts";

test("a refusal carries the problem, with its field and fix", async () => {
  const { client } = await runningApi();
  const error = await client()
    .send({ to: "nobody", text: "Hello" })
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(OutboxError);
  expect(error.problem).toMatchObject({ code: "invalid", field: "to", fix: expect.any(String) });
});
