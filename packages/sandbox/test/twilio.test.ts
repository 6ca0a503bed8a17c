import twilio from "twilio";
import { describe, expect, test } from "vitest";
import { startTwilio, type TwilioFault, type TwilioOptions, type TwilioStandIn } from "../src/index.ts";
import { closedAfterTest, faultAt, signal } from "./support.ts";

const text = { to: "+12025550103", from: "+12025550100", body: "Driver arrives at 5 & waits + calls" };
const messagingServiceSid = "MG".padEnd(34, "1");

const start = (options?: TwilioOptions) => closedAfterTest(startTwilio(options));

function messages(standIn: TwilioStandIn, authToken = standIn.authToken) {
  const client = twilio(standIn.accountSid, authToken, { keepAlive: false });
  client.api.baseUrl = standIn.url;
  return client.messages;
}

test("stores a text, answers with a Message resource, and serves it by SID", async () => {
  const standIn = await start();
  const extras = { validityPeriod: 600, statusCallback: "https://hooks.example.com/status?attempt=1" };
  const created = await messages(standIn).create({ ...text, ...extras });
  expect(created.sid).toMatch(/^SM[0-9a-f]{32}$/);
  expect(created).toMatchObject({ ...text, status: "queued", numSegments: "1", dateCreated: expect.any(Date) });
  expect(Object.values(created.toJSON())).not.toContain(undefined);
  expect(standIn.received.all).toEqual([{ ...text, ...extras, sid: created.sid, at: expect.any(Date) }]);

  expect(await messages(standIn)(created.sid).fetch()).toMatchObject({ sid: created.sid, status: "queued" });
  await expect(messages(standIn)("SM".padEnd(34, "0")).fetch()).rejects.toMatchObject({ status: 404, code: 20404 });
});

test("a Messaging Service answers accepted, with no sender or segments yet", async () => {
  const standIn = await start();
  const created = await messages(standIn).create({ to: text.to, body: "x".repeat(1600), messagingServiceSid });
  expect(created).toMatchObject({ status: "accepted", from: null, numSegments: "0", messagingServiceSid });
});

test("lists a recipient's texts newest first, in pages that the SDK can follow", async () => {
  const standIn = await start();
  for (const body of ["one", "two", "three"]) await messages(standIn).create({ ...text, body });
  await messages(standIn).create({ ...text, to: "+12025550104" });
  standIn.advance(standIn.received.all[0], { status: "undelivered", errorCode: 30005 });
  expect(await messages(standIn).list({ to: text.to, from: text.from, pageSize: 2 })).toMatchObject([
    { body: "three", status: "queued", dateSent: null, price: null },
    { body: "two" },
    { body: "one", status: "undelivered", errorCode: 30005, price: "-0.00800" },
  ]);
});

test("refuses a wrong token", async () => {
  const standIn = await start();
  await expect(messages(standIn, "wrong").create(text)).rejects.toMatchObject({ status: 401, code: 20003 });
  expect(standIn.received.count).toBe(0);
});

test.each([
  [21604, { to: "" }],
  [21603, { from: undefined }],
  [21602, { body: "" }],
  [21211, { to: "2025550103" }],
  [21617, { body: "x".repeat(1601) }],
  [21624, { validityPeriod: 36_001 }],
])("refuses a bad field with %i", async (code, fields) => {
  const standIn = await start();
  await expect(messages(standIn).create({ ...text, ...fields })).rejects.toMatchObject({ status: 400, code });
  expect(standIn.received.count).toBe(0);
});

describe.each([false, true])("a fault with store: %s", (store) => {
  test.each<[TwilioFault, object]>([
    [
      { kind: "error", status: 400, code: 21610, message: "Unsubscribed" },
      { status: 400, code: 21610 },
    ],
    [{ kind: "rate-limit" }, { status: 429, code: 20429 }],
    [{ kind: "server-error" }, { status: 502 }],
    [{ kind: "reset" }, { code: "ECONNRESET", message: "read ECONNRESET" }],
    [{ kind: "close" }, { message: "socket hang up" }],
    [{ kind: "garbage" }, { name: "SyntaxError" }],
  ])("%o fails the request", async (fault, error) => {
    const standIn = await start({ script: () => ({ ...fault, store }) });
    await expect(messages(standIn).create(text)).rejects.toMatchObject(error);
    expect(standIn.received.count).toBe(Number(store));
  });

  test("an empty object resolves with no SID", async () => {
    const standIn = await start({ script: () => ({ kind: "garbage", body: "{}", store }) });
    expect((await messages(standIn).create(text)).sid).toBeUndefined();
    expect(standIn.received.count).toBe(Number(store));
  });
});

test("holds the answer for a stored text", async () => {
  const standIn = await start();
  const release = signal();
  standIn.script = faultAt("stored", release.fired);
  const creating = messages(standIn).create(text);
  const { sid } = await standIn.received.waitFor(({ to }) => to === text.to);
  expect(await Promise.race([creating, messages(standIn)(sid).fetch()])).toMatchObject({ status: "queued" });
  release.fire();
  expect(await creating).toMatchObject({ sid, status: "queued" });
});

describe("special numbers", () => {
  test.each([
    ["+12025550191", [21211, 21211]],
    ["+12025550192", [21211, "queued"]],
    ["+12025550193", [20429, "queued"]],
  ])("%s gives %j", async (to, outcomes) => {
    const standIn = await start();
    const attempt = () =>
      messages(standIn)
        .create({ ...text, to })
        .then(
          ({ status }) => status,
          ({ code }) => code,
        );
    expect([await attempt(), await attempt()]).toEqual(outcomes);
    expect(standIn.received.count).toBe(outcomes.includes("queued") ? 1 : 0);
  });

  test("+12025550194 is stored and hangs until the stand-in closes, which frees the port", async () => {
    const first = await start();
    const creating = messages(first).create({ ...text, to: "+12025550194" });
    const failed = expect(creating).rejects.toMatchObject({ code: "ECONNRESET" });
    await first.received.waitForCount(1);
    await first.close();
    await failed;
    const second = await start({ port: first.port });
    await messages(first).create(text);
    expect(second.received.count).toBe(1);
  });
});
