import { once } from "node:events";
import { createServer } from "node:https";
import { createServer as createTcpServer } from "node:net";
import { text as textOf } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { checkpoint } from "../../../test/support/stack.ts";
import { makeCertificate } from "../../sandbox/test/certificate.ts";
import { controlClock, failOnce, gist, twilioLink } from "./links.ts";

const error = (status, code, message = "As the test says") => ({ kind: "error", status, code, message });

test("a text is accepted with its SID, and may not outlive its expiry in Twilio's queue", async () => {
  const { twilio, send } = await twilioLink();
  const text = "1+1=2 & 100% 🎉\nBye";
  const { receipt } = await send(undefined, { body: { text }, lifetimeMs: 1500 });
  await send(undefined, { lifetimeMs: 43_200_000 });
  expect(receipt).toEqual({ provider: "twilio", id: twilio.received.all[0].sid, response: "queued" });
  expect(twilio.received.all).toMatchObject([
    { to: "+12025550103", from: "+12025550100", body: text, validityPeriod: 2 },
    { validityPeriod: 36_000 },
  ]);
});

test("a Messaging Service sends in place of a number, and TWILIO_REGION does not change the host", async () => {
  vi.stubEnv("TWILIO_REGION", "ie1").stubEnv("TWILIO_EDGE", "dublin");
  onTestFinished(() => vi.unstubAllEnvs());
  const messagingServiceSid = "MG".padEnd(34, "a");
  const { twilio, send } = await twilioLink({ TWILIO_FROM: messagingServiceSid });
  expect(gist(await send())).toBe("accepted");
  expect(twilio.received.all).toMatchObject([{ messagingServiceSid, from: undefined }]);
});

test.for([
  [401, 20003, "account: login_refused"],
  [403, 20005, "account: login_refused"],
  [400, 30002, "account: login_refused"],
  [400, 21606, "account: sender_refused"],
  [400, 21608, "refused: recipient_refused"],
  [429, 63038, "account: quota_exceeded"],
  [400, 30454, "account: quota_exceeded"],
  [400, 21660, "account: sender_refused"],
  [429, 20429, "account: rate_limited"],
  [400, 21611, "account: rate_limited"],
  [400, 21610, "refused: opted_out"],
  [400, 21408, "refused: country_not_enabled"],
  [400, 21211, "refused: recipient_refused"],
  [400, 21614, "refused: recipient_refused"],
  [400, 21617, "refused: too_large"],
  [400, 29999, "refused: content_refused"],
])("HTTP %i with error %i is %s, and is not repeated", async ([status, code, expected]) => {
  const { twilio, send } = await twilioLink();
  failOnce(twilio, "create", error(status, code));
  const outcome = await send();
  expect([gist(outcome), twilio.received.count]).toEqual([expected, 0]);
  expect(outcome.reason.message).toBe(`HTTP ${status}, error ${code}: As the test says`);
});

test.for([
  { kind: "reset" },
  { kind: "close" },
  { kind: "hang" },
  { kind: "server-error" },
  { kind: "server-error", status: 408 },
  { kind: "server-error", status: 302 },
  error(500, 20500),
  { kind: "garbage" },
  { kind: "garbage", body: "{}" },
  { kind: "garbage", body: "null" },
])("%j after the text is stored leaves doubt and one copy, and the link goes on", async (fault) => {
  const { twilio, send } = await twilioLink();
  const timeOut = fault.kind === "hang" ? controlClock() : undefined;
  const reached = failOnce(twilio, "stored", fault);
  const sending = send();
  await reached;
  timeOut?.();
  expect([gist(await sending), twilio.received.count]).toEqual(["unknown: no_answer", 1]);
  expect(gist(await send())).toBe("accepted");
});

test("a wrong token and a closed port are the account's trouble, and the closed port needs no mark", async () => {
  expect(gist(await (await twilioLink({ TWILIO_AUTH_TOKEN: "wrong" })).send())).toBe("account: login_refused");
  const { twilio, send, handOff } = await twilioLink();
  await twilio.close();
  expect(gist(await send())).toBe("account: connection_failed");
  expect(handOff).not.toHaveBeenCalled();
});

test("a server with an unknown certificate is told nothing", async () => {
  const onRequest = vi.fn();
  const server = createServer(makeCertificate(), onRequest).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const { send, handOff } = await twilioLink({ TWILIO_API_URL: `https://127.0.0.1:${server.address().port}` });
  expect(await send()).toMatchObject({ kind: "account", reason: { message: expect.stringContaining("certificate") } });
  expect([handOff.mock.calls, onRequest.mock.calls]).toEqual([[], []]);
});

test.for([
  ["the mark is refused", /withheld/, ({ mark }) => mark.open(false)],
  ["the database outlasts the timeout", /withheld/, ({ timeOut }) => timeOut()],
  ["the send is withdrawn", /withheld/, ({ link }) => link.withdraw()],
  ["Twilio hangs up during the mark", /account: connection_failed/, ({ twilio }) => twilio.close()],
])("the request is never written if %s", async ([, expected, interfere]) => {
  const { twilio, link, send, handOff } = await twilioLink();
  expect(gist(await send())).toBe("accepted");
  const timeOut = controlClock();
  const mark = checkpoint();
  handOff.mockImplementation(mark.wait);
  const sending = send();
  await mark.reached;
  interfere({ mark, timeOut, link, twilio });
  expect(gist(await sending)).toMatch(expected);
  timeOut();
  mark.open(true);
  await setImmediate();
  await twilio.close();
  expect(twilio.received.count).toBe(1);
});

test("a mark that comes too late for its text does not let the next one out", async () => {
  const { twilio, send, handOff } = await twilioLink();
  const [late, next] = [checkpoint(), checkpoint()];
  handOff.mockImplementationOnce(late.wait).mockImplementationOnce(next.wait);
  const timeOut = controlClock();
  const first = send();
  await late.reached;
  timeOut();
  expect(gist(await first)).toBe("withheld");
  const second = send(["+12025550104"]);
  await next.reached;
  late.open(true);
  await setImmediate();
  next.open(false);
  expect([gist(await second), gist(await send(["+12025550105"]))]).toEqual(["withheld", "accepted"]);
  expect(twilio.received.all).toMatchObject([{ to: "+12025550105" }]);
});

/** A server that is no Twilio. `ended` gives all that it was sent, once the link has hung up. */
async function strangeServer(protocol) {
  const server = createTcpServer().listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const connected = once(server, "connection").then(([socket]) => socket);
  const link = await twilioLink({ TWILIO_API_URL: `${protocol}://127.0.0.1:${server.address().port}` });
  return { ...link, connected, ended: connected.then(textOf) };
}

test("an answer that comes before the request is no receipt", async () => {
  const { send, handOff, connected, ended } = await strangeServer("http");
  const mark = checkpoint();
  handOff.mockImplementation(mark.wait);
  const sending = send();
  await mark.reached;
  const body = JSON.stringify({ sid: "SM".padEnd(34, "a") });
  (await connected).write(`HTTP/1.1 201 Created\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
  expect(gist(await sending)).toBe("account: connection_failed");
  mark.open(true);
  expect(await ended).toBe("");
});

test("a handshake that never ends is given up, with its socket", async () => {
  const { send, handOff, connected, ended } = await strangeServer("https");
  const timeOut = controlClock();
  const sending = send();
  await connected;
  timeOut();
  expect([gist(await sending), handOff.mock.calls]).toEqual(["account: connection_failed", []]);
  await ended;
});

test("a withdrawal after the hand-off lets that text finish, and withholds the next", async () => {
  const { twilio, link, send } = await twilioLink();
  twilio.script = () => link.withdraw();
  expect([gist(await send()), gist(await send())]).toEqual(["accepted", "withheld"]);
});

test("an echoed token is masked, even where the reason is cut short", async () => {
  const { twilio, send } = await twilioLink();
  const basic = Buffer.from(`${twilio.accountSid}:${twilio.authToken}`).toString("base64");
  failOnce(twilio, "create", error(400, 21211, `${basic} ${twilio.authToken}`));
  expect((await send()).reason.message).toBe("HTTP 400, error 21211: [secret] [secret]");
  failOnce(twilio, "create", error(400, 21211, twilio.authToken.repeat(40)));
  expect((await send()).reason.message).toBe(`HTTP 400, error 21211: ${"[secret]".repeat(40)}`);
});
