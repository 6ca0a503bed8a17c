import { reviewActions } from "@outbox/core";
import { describe, expect, test } from "vitest";
import { runningApi } from "../../../test/support/api.ts";
import { messageDetailSchema, messageSchema, problemSchema, statusSchema } from "../src/schemas.ts";

const refund = { to: "ana@example.com", subject: "Refund", text: "It is on its way.", key: "refund-1042" };

describe("POST /v1/messages", () => {
  test("answers 201, then 200 for a repeat, and 409 for the key with other content", async () => {
    const { post } = await runningApi();
    const first = await post(refund);
    expect(first).toMatchObject({
      status: 201,
      body: {
        state: "queued",
        duplicate: false,
        receipt: null,
        recipients: [{ address: "ana@example.com", state: "queued" }],
      },
    });
    expect(messageSchema.strict().parse(first.body)).not.toHaveProperty("sandbox");
    expect(await post(refund)).toMatchObject({ status: 200, body: { id: first.body.id, duplicate: true } });
    expect(await post({ ...refund, text: "Other." })).toMatchObject({
      status: 409,
      body: { code: "key_conflict", id: first.body.id },
    });
  });

  test("takes the key from Idempotency-Key, quoted or not, but not two different keys", async () => {
    const { post, agent } = await runningApi();
    const { key, ...draft } = refund;
    const send = (body, header) => post(body, agent, { "idempotency-key": header });
    expect((await send(draft, key)).body.key).toBe(key);
    expect((await send(refund, `"${key}"`)).status).toBe(200);
    expect(await send(refund, "another")).toMatchObject({ status: 422, body: { field: "key" } });
  });

  test("reads JSON whatever it is labelled, with or without a byte order mark", async () => {
    const { post, agent } = await runningApi();
    const form = { "content-type": "application/x-www-form-urlencoded" };
    expect((await post(`\ufeff${JSON.stringify(refund)}`, agent, form)).status).toBe(201);
  });

  test("names the field and the fix for bad input, and stores nothing", async () => {
    const { post, sql } = await runningApi();
    const cases = [
      [{ ...refund, to: "ana" }, 422, "to"],
      [{ ...refund, subject: "Hi\r\nBcc: eve@example.com" }, 422, "subject"],
      [{ ...refund, text: "a\0b" }, 422, "text"],
      [{ ...refund, account: "nowhere" }, 422, "account"],
      [
        { ...refund, attachments: [{ filename: "a.txt", path: "/etc/passwd" }] },
        422,
        expect.stringContaining("attachments[0]"),
      ],
      [{ ...refund, text: "x".repeat(11 * 2 ** 20) }, 413, "text"],
      ['{"to": "ana@example.com",', 400, "body"],
      [Buffer.from('{"to":"ana@example.com","text":"caf\xe9"}', "latin1"), 400, "body"],
      [undefined, 422, expect.any(String)],
    ];
    for (const [body, status, field] of cases) {
      const answer = await post(body);
      expect(answer).toMatchObject({ status, body: { status, field, fix: expect.any(String) } });
      expect(answer.headers.get("content-type")).toContain("application/problem+json");
      problemSchema.strict().parse(answer.body);
    }
    expect(await sql`table outbox.drafts`).toEqual([]);
  });

  test("a sandbox says so in every answer", async () => {
    const { post, request, operator } = await runningApi({ sandbox: true });
    const answers = [
      await post(refund),
      await post({}),
      await request(operator, "GET", "/v1/status"),
      await request(null, "GET", "/healthz"),
    ];
    expect(answers.map(({ body }) => body.sandbox)).toEqual([true, true, true, true]);
  });
});

describe("access", () => {
  test("needs a known token of the right kind", async () => {
    const { post, request, agent, operator } = await runningApi();
    expect(await post(refund, null)).toMatchObject({ status: 401, body: { code: "unauthorized" } });
    expect((await post(refund, { token: "outbox_agent_0" })).status).toBe(401);
    expect((await post(refund, operator)).status).toBe(403);
    const { id } = (await post({ ...refund, hold: true })).body;
    const forOperators = [
      ...reviewActions.filter((action) => action !== "cancel").map((action) => `messages/${id}/${action}`),
      "pause",
      "resume",
    ];
    for (const path of forOperators) expect((await request(agent, "POST", `/v1/${path}`)).body.code).toBe("forbidden");
    expect((await request(agent, "GET", "/v1/status")).status).toBe(403);
  });

  test("an agent can neither see nor cancel another's message", async () => {
    const { post, request, addCaller, agent } = await runningApi();
    const { id } = (await post(refund)).body;
    const other = await addCaller("agent", "other");
    expect((await request(other, "GET", `/v1/messages/${id}`)).status).toBe(404);
    expect((await request(other, "GET", "/v1/messages?agent=bot")).body.messages).toEqual([]);
    expect((await request(other, "POST", `/v1/messages/${id}/cancel`)).status).toBe(404);
    expect((await request(agent, "POST", `/v1/messages/${id}/cancel`)).body.state).toBe("cancelled");
  });
});

describe("reading", () => {
  test("a message comes with its content and history", async () => {
    const { post, request, agent } = await runningApi();
    const { id } = (await post(refund)).body;
    const { body } = await request(agent, "GET", `/v1/messages/${id.toUpperCase()}`);
    expect(messageDetailSchema.strict().parse(body)).toMatchObject({
      id,
      text: refund.text,
      history: [{ actor: "agent:bot" }],
    });
    expect(await request(agent, "GET", "/v1/messages/42")).toMatchObject({ status: 422, body: { field: "id" } });
  });

  test("?wait holds until the message stops moving, or the time is up", async () => {
    const { post, request, agent, review } = await runningApi();
    const { id } = (await post(refund)).body;
    const waiting = request(agent, "GET", `/v1/messages/${id}?wait=5m`);
    expect((await request(agent, "GET", `/v1/messages/${id}?wait=100ms`)).body.state).toBe("queued");
    await review(id, "cancel");
    expect((await waiting).body.state).toBe("cancelled");
    expect(await request(agent, "GET", `/v1/messages/${id}?wait=30`)).toMatchObject({
      status: 422,
      body: { field: "wait" },
    });
  });

  test("a list filters, and pages through every message once, newest first", async () => {
    const { submit, request, operator } = await runningApi();
    const drafts = await submit([{ bcc: "Bo@Example.com" }, { to: "+12025550103" }, { hold: true }, { key: "k" }, {}]);
    const ids = async (query) =>
      (await request(operator, "GET", `/v1/messages?${query}`)).body.messages.map(({ id }) => id);
    expect(await ids("to=bo@example.com")).toEqual([drafts[0].id]);
    expect(await ids("to=+12025550103")).toEqual([drafts[1].id]);
    expect(await ids("state=held&agent=bot&cursor=")).toEqual([drafts[2].id]);
    expect(await ids("key=k")).toEqual([drafts[3].id]);

    const seen = [];
    for (let cursor = ""; cursor !== null; ) {
      const { body } = await request(operator, "GET", `/v1/messages?limit=2&cursor=${cursor}`);
      seen.push(...body.messages.map(({ id }) => id));
      cursor = body.cursor;
    }
    expect(seen).toEqual(drafts.map(({ id }) => id).reverse());
    for (const [query, field] of [
      ["state=lost", "state"],
      ["status=dead", "status"],
      ["limit=0", "limit"],
      ["agent=%00", "agent"],
    ]) {
      expect(await request(operator, "GET", `/v1/messages?${query}`)).toMatchObject({ status: 422, body: { field } });
    }
  });

  test("status is not ok while no relay or watchdog is known to work", async () => {
    const { post, request, operator } = await runningApi();
    await post(refund);
    const { body } = await request(operator, "GET", "/v1/status");
    expect(statusSchema.parse(body)).toMatchObject({ health: "unknown", counts: { queued: 1, dead: 0 } });
  });
});

test("the OpenAPI document describes drafts and messages, and every reference in it resolves", async () => {
  const { body: document } = await (await runningApi()).request(null, "GET", "/openapi.json");
  const { requestBody, responses } = document.paths["/v1/messages"].post;
  expect(requestBody.content["application/json"].schema.properties).toHaveProperty("attachments");
  expect(Object.keys(responses)).toContain("201");
  const references = JSON.stringify(document).match(/(?<="#\/components\/schemas\/)\w+/g);
  expect(Object.keys(document.components.schemas)).toEqual(expect.arrayContaining([...new Set(references)]));
});
