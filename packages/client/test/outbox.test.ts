import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { runningApi } from "../../../test/support/api.ts";
import { freePort } from "../../../test/support/processes.ts";
import { isProblem, NotSent, Outbox, OutboxError } from "../src/index.ts";

const refund = { to: "ana@example.com", subject: "Refund", text: "It is on its way." };

/** Passes each request to the API. `losesAnswer` decides whether the client hears of it. */
async function proxyTo(apiUrl, losesAnswer, port = 0) {
  const server = createServer(async (request, response) => {
    const headers = { authorization: request.headers.authorization };
    const answer = await fetch(apiUrl + request.url, { method: "POST", headers, body: await text(request) });
    const body = await answer.text();
    if (await losesAnswer(JSON.parse(body))) response.destroy();
    else response.writeHead(answer.status).end(body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test("a refusal carries the problem, and is not retried", async () => {
  const { client, agent } = await runningApi();
  const retries = [];
  const outbox = client(agent, { onRetry: (error) => retries.push(error) });
  const error = await outbox.send({ to: "nobody", text: "Hello" }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(OutboxError);
  expect(error.problem).toMatchObject({ code: "invalid", field: "to", fix: expect.any(String) });
  expect(retries).toEqual([]);
});

test("a lost answer makes no second message, even if the first has ended meanwhile", async () => {
  const { apiUrl, agent, review, sql } = await runningApi();
  let answers = 0;
  const url = await proxyTo(apiUrl, ({ id }) => ++answers === 1 && review(id, "cancel"));
  expect(await new Outbox({ url, token: agent.token }).send(refund)).toMatchObject({
    state: "cancelled",
    duplicate: false,
  });
  expect(await sql`table outbox.drafts`).toHaveLength(1);
});

test("the key that it makes up does not hide a repeat", async () => {
  const { client } = await runningApi();
  const { id } = await client().send(refund);
  const [repeat, bad] = await client().sendBatch([refund, { to: "nobody" }]);
  expect(repeat).toMatchObject({ id, duplicate: true });
  expect([repeat, bad].map(isProblem)).toEqual([false, true]);
});

test("it rides out an API that is away", async () => {
  const { apiUrl, agent } = await runningApi();
  const port = await freePort();
  const onRetry = () => proxyTo(apiUrl, () => false, port);
  const outbox = new Outbox({ url: `http://127.0.0.1:${port}`, token: agent.token, onRetry });
  expect(await outbox.send(refund)).toMatchObject({ state: "queued" });
});

test("when it gives up, it says whether the draft was queued", async () => {
  const { apiUrl, agent } = await runningApi();
  const send = (url) => new Outbox({ url, token: agent.token, retryForMs: 300 }).send(refund);
  await expect(send(`http://127.0.0.1:${await freePort()}`)).rejects.toMatchObject({
    arrived: "no",
    message: expect.stringContaining("Nothing was queued."),
  });
  await expect(send(await proxyTo(apiUrl, () => true))).rejects.toMatchObject({
    arrived: "unknown",
    message: expect.stringContaining("It may have been queued."),
  });
});

test("waiting for a receipt that does not come is an error that says not to resend", async () => {
  const { client } = await runningApi();
  const { id } = await client().send(refund);
  const error = await client()
    .receipt(id, 50)
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(NotSent);
  expect(error).toMatchObject({ outcome: { state: "queued" }, message: expect.stringContaining("do not resend") });
});
