import { expect, test } from "vitest";
import { runningApi } from "../../../test/support/api.ts";

const note = (to, text = "Hello.") => ({ to, subject: "Note", text });

test("a batch answers each draft in order, and one bad draft holds up no other", async () => {
  const { request, agent } = await runningApi({ guarded: true });
  const ana = note("ana@example.com");
  const messages = [ana, note("nobody"), ana, note("ana@example.com", "Again."), null, note("bo@example.com")];
  const { status, body } = await request(agent, "POST", "/v1/messages/batch", { messages });
  expect(status).toBe(200);
  const [{ id }] = body.results;
  expect(body.results).toMatchObject([
    { state: "queued", duplicate: false },
    { status: 422, code: "invalid", field: "to" },
    { id, duplicate: true },
    { status: 403, code: "blocked", id: expect.any(String), earlier: id },
    { status: 422, field: "draft" },
    { state: "queued" },
  ]);
});

test("a batch past its limit, or of the wrong shape, stores nothing", async () => {
  const { request, agent, sql } = await runningApi();
  const post = async (body) => (await request(agent, "POST", "/v1/messages/batch", body)).body;
  expect(await post({ messages: Array(1001).fill(note("ana@example.com")) })).toMatchObject({ code: "too_large" });
  for (const body of [[note("ana@example.com")], { messages: [], key: "k" }, undefined]) {
    expect(await post(body)).toMatchObject({ code: "invalid", field: "messages" });
  }
  expect(await sql`table outbox.drafts`).toEqual([]);
});

test("an agent can change no policy, and release nothing", async () => {
  const { request, post, agent } = await runningApi({ guarded: true });
  const { id } = (await post({ ...note("ana@example.com"), hold: true })).body;
  const paths = (await request(undefined, "GET", "/openapi.json")).body.paths;
  const guarded = Object.entries(paths).filter(([path]) =>
    /gate|suppress|pause|resume|agents|approve|retry|confirm/.test(path),
  );
  expect(guarded.length).toBeGreaterThan(10);
  for (const [path, methods] of guarded) {
    for (const method of Object.keys(methods)) {
      const { status } = await request(agent, method.toUpperCase(), path.replace(/\{\w+\}/, id));
      expect(status, `${method} ${path}`).toBe(403);
    }
  }
});
