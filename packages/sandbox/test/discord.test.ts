import { WebhookClient } from "discord.js";
import { expect, onTestFinished, test } from "vitest";
import { type DiscordFault, type DiscordOptions, type DiscordStandIn, startDiscord } from "../src/index.ts";
import { closedAfterTest } from "./support.ts";

const start = (options?: DiscordOptions) => closedAfterTest(startDiscord(options));
const letters = (count: number): string => "x".repeat(count);

function webhook({ id, token, apiUrl }: DiscordStandIn, credentials: object = {}): WebhookClient {
  const rest = { api: apiUrl, retries: 0, rejectOnRateLimit: () => true };
  const client = new WebhookClient({ id, token, ...credentials }, { rest });
  onTestFinished(() => client.destroy());
  return client;
}

function post(url: string, body: object): Promise<Response> {
  return fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
}

test("stores a post and returns the message", async () => {
  const discord = await start();
  const sent = {
    content: "1 dead letter",
    embeds: [{ title: "Refused", fields: [{ name: "To", value: "ana@example.com", inline: true }] }],
    allowedMentions: { parse: [] },
    threadId: "200000000000000001",
  };
  const message = await webhook(discord).send(sent);
  expect(message).toMatchObject({ content: sent.content, channel_id: sent.threadId, author: { username: "sandbox" } });
  expect(message.id).toMatch(/^\d{17,20}$/);
  expect(discord.received.all).toEqual([{ ...sent, id: message.id, at: expect.any(Date) }]);
});

test("its url describes the webhook, and answers 204 without wait", async () => {
  const discord = await start();
  expect(await (await fetch(discord.url)).json()).toMatchObject({ id: discord.id, type: 1, name: "sandbox" });
  expect((await post(discord.url, { content: "Hello" })).status).toBe(204);
  expect(discord.received.count).toBe(1);
});

test.each<[string, number, (size: number) => object]>([
  ["content", 2000, (size) => ({ content: letters(size) })],
  ["embeds", 10, (size) => ({ embeds: Array(size).fill({ title: "x" }) })],
  ["title", 256, (size) => ({ embeds: [{ title: letters(size) }] })],
  ["description", 4096, (size) => ({ embeds: [{ description: letters(size) }] })],
  ["author", 256, (size) => ({ embeds: [{ author: { name: letters(size) } }] })],
  ["footer", 2048, (size) => ({ embeds: [{ footer: { text: letters(size) } }] })],
  ["fields", 25, (size) => ({ embeds: [{ fields: Array(size).fill({ name: "x", value: "x" }) }] })],
  ["name", 256, (size) => ({ embeds: [{ fields: [{ name: letters(size), value: "x" }] }] })],
  ["value", 1024, (size) => ({ embeds: [{ fields: [{ name: "x", value: letters(size) }] }] })],
  [
    "MAX_EMBED_SIZE_EXCEEDED",
    6000,
    (size) => ({ embeds: [{ description: letters(4000) }, { footer: { text: letters(size - 4000) } }] }),
  ],
])("%s: takes %i and no more", async (named, limit, build) => {
  const discord = await start();
  const client = webhook(discord);
  await client.send(build(limit));
  const error = { status: 400, code: 50035, message: expect.stringContaining(named) };
  await expect(client.send(build(limit + 1))).rejects.toMatchObject(error);
  expect(discord.received.count).toBe(1);
});

test.each([
  [{ id: "999999999999999999" }, "Hello", { status: 404, code: 10015 }],
  [{ token: "wrong" }, "Hello", { status: 401, code: 50027 }],
  [{}, " ", { status: 400, code: 50006 }],
])("answers credentials %j and content %j with %j", async (credentials, content, error) => {
  const discord = await start();
  await expect(webhook(discord, credentials).send(content)).rejects.toMatchObject(error);
  expect(discord.received.count).toBe(0);
});

test.each<[DiscordFault, object]>([
  [
    { kind: "rate-limit", retryAfter: 40 },
    { name: expect.stringContaining("RateLimitError"), scope: "user" },
  ],
  [{ kind: "server-error", status: 503 }, { status: 503 }],
  [{ kind: "server-error", store: true }, { status: 502 }],
  [{ kind: "reset" }, { code: "ECONNRESET" }],
  [{ kind: "deleted" }, { status: 404, code: 10015 }],
])("%o fails the post", async (fault, error) => {
  const discord = await start();
  discord.script = () => fault;
  await expect(webhook(discord).send("Hello")).rejects.toMatchObject(error);
  expect(discord.received.count).toBe(fault.store ? 1 : 0);
});

test("a 429 gives the wait in its headers and its body", async () => {
  const discord = await start({ script: () => ({ kind: "rate-limit", retryAfter: 39.5 }) });
  const response = await post(discord.url, { content: "Hello" });
  expect(Object.fromEntries(response.headers)).toMatchObject({
    "retry-after": "40",
    "x-ratelimit-reset-after": "39.5",
    "x-ratelimit-remaining": "0",
  });
  expect(await response.json()).toEqual({ message: "You are being rate limited.", retry_after: 39.5, global: false });
});

test("closing ends a hung post, and a restart has the same url", async () => {
  const first = await start({ script: () => ({ kind: "hang", store: true }) });
  const failed = expect(webhook(first).send("Hello")).rejects.toThrow("other side closed");
  await first.received.waitForCount(1);
  await first.close();
  await failed;
  const second = await start({ port: first.port });
  await webhook(first).send("Again");
  expect([second.url, second.received.count]).toEqual([first.url, 1]);
});
