import { Secret } from "@outbox/core";
import { runChecks } from "@outbox/core/health";
import { readFacts } from "@outbox/db";
import { expect, test, vi } from "vitest";
import { pollTexts } from "../../packages/relay/src/chores/texts.ts";
import { receiptStack } from "../support/receipts.ts";
import { checkpoint } from "../support/stack.ts";

const [ana, ben, cem, dan] = ["+12025550111", "+12025550112", "+12025550113", "+12025550114"];
const delivered = { status: "delivered" };
/** Twilio is never asked, so only a callback can settle anything. */
const callbacksOnly = { OUTBOX_PUBLIC_URL: "https://hooks.example.com", RELAY_POLL: "1h" };

const loseAnswers = ({ twilio }, stored = () => true) => {
  twilio.script = ({ step, text }) => (step === "create" ? { kind: "reset", store: stored(text) } : undefined);
};
const callbacksJudged = ({ sql }) => expect.poll(() => sql`select from outbox.callbacks`).toHaveLength(0);
const restOf = async ({ sql }) =>
  (await sql`select trouble from outbox.accounts where channel = 'sms'`)[0].trouble?.code;

test("polls until the status is final, and keeps segments, price and error code", async () => {
  const stack = await receiptStack();
  const [long, lost] = await Promise.all([stack.send({ to: ana, text: "Soon. ".repeat(30) }), stack.send({ to: ben })]);
  expect(stack.textTo(ana).statusCallback).toBeUndefined();
  stack.twilio.advance(stack.textTo(ana), delivered);
  stack.twilio.advance(stack.textTo(ben), { status: "undelivered", errorCode: 30003 });

  expect((await stack.reaches(long.id, "delivered")).receipt).toMatchObject({
    id: stack.textTo(ana).sid,
    response: "delivered",
    evidence: "poll",
    segments: 2,
    price: { amount: "0.01600", currency: "USD" },
  });
  const bounced = await stack.reaches(lost.id, "bounced");
  expect(bounced).toMatchObject({ reason: { code: "unreachable" }, receipt: { errorCode: 30003 }, needsReview: true });
  expect(await stack.suppressed()).toEqual([]);
  expect(await stack.sql`select from outbox.follow_ups where check_at is not null`).toHaveLength(0);

  await stack.review(lost.id, "retry");
  const resent = await stack.reaches(lost.id, "sent");
  expect(resent.receipt).toMatchObject({ id: stack.textTo(ben).sid, response: "queued" });
  expect(resent.receipt.errorCode).toBeUndefined();
  stack.twilio.advance(stack.textTo(ben), delivered);
  await stack.reaches(lost.id, "delivered");
});

test("an opt-out suppresses the number, whether it comes with the request or after it", async () => {
  const stack = await receiptStack();
  const optedOut = { kind: "error", status: 400, code: 21610, message: "Unsubscribed" };
  stack.twilio.script = ({ text }) => (text?.to === ana ? optedOut : undefined);
  const [, later] = await Promise.all([stack.send({ to: ana }, "dead"), stack.send({ to: ben })]);
  stack.twilio.advance(stack.textTo(ben), { status: "failed", errorCode: 21610 });
  await stack.reaches(later.id, "bounced");
  expect(await stack.suppressed()).toEqual([ana, ben]);
  await expect(stack.draft({ to: ana })).rejects.toMatchObject({ code: "blocked" });
});

test("30034 rests the account until a probe is delivered, not merely accepted", async () => {
  const stack = await receiptStack();
  const first = await stack.send({ to: ana });
  stack.twilio.advance(stack.textTo(ana), { status: "undelivered", errorCode: 30034 });
  await stack.reaches(first.id, "bounced");
  expect(await restOf(stack)).toBe("sender_refused");

  const [probe, waiting] = await stack.submit([{ to: ben }, { to: cem }]);
  await stack.sql`update outbox.accounts set resting_until = now() where channel = 'sms'`;
  await stack.sql`select pg_notify('outbox_due', id::text) from outbox.accounts`;
  await stack.reaches(probe.id, "sent");
  await expect.poll(async () => (await stack.get(probe.id)).receipt.segments).toBe(1);
  expect([await restOf(stack), await stack.state(waiting.id)]).toEqual(["sender_refused", "queued"]);

  stack.twilio.advance(stack.textTo(ben), delivered);
  await stack.reaches(waiting.id, "sent");
  expect(await restOf(stack)).toBeUndefined();
});

test("an unconfirmed text is settled by its only match in Twilio's list, and by nothing less", async () => {
  const stack = await receiptStack();
  const text = "Your driver is here.";
  await stack.send({ to: ben, text, key: "earlier" });
  const stranger = (to, fields = {}) =>
    stack.twilio.received.add({
      ...stack.textTo(ben),
      to,
      sid: `SM${crypto.randomUUID().replaceAll("-", "")}`,
      ...fields,
    });
  // Ben's only match is another message's, Cem has two, and Dan's differ in body, time or sender.
  stranger(cem);
  stranger(dan, { body: "Something else." });
  stranger(dan, { at: new Date(Date.now() - 3_600_000) });
  stranger(dan, { from: "+12025550199" });
  loseAnswers(stack, ({ to }) => to === ana || to === cem);
  const [found, ...others] = await stack.submit([ana, ben, cem, dan].map((to) => ({ to, text, key: to })));

  expect((await stack.reaches(found.id, "sent")).receipt).toMatchObject({
    id: stack.textTo(ana).sid,
    evidence: "list",
  });
  stack.twilio.advance(stack.textTo(ana), delivered);
  expect(await stack.reaches(found.id, "delivered")).toMatchObject({
    needsReview: false,
    receipt: { evidence: "list" },
  });
  await expect
    .poll(() => stack.sql`select from outbox.follow_ups where provider_id is null and checks > 2`)
    .toHaveLength(3);
  for (const { id } of others) expect(await stack.get(id)).toMatchObject({ state: "unconfirmed", attempts: 1 });

  const confirmed = await stack.review(others[0].id, "confirm");
  expect(confirmed.receipt).toMatchObject({ provider: "operator", id: "operator:ana" });
});

test("one listed text settles neither of two that it could be", async () => {
  const stack = await receiptStack({ RELAY_POLL: "1h" });
  loseAnswers(stack, () => stack.twilio.received.count === 0);
  const twins = [];
  for (const key of ["a", "b"]) twins.push(await stack.send({ to: ana, text: "Same.", key }, "unconfirmed"));
  await stack.startRelay({ RELAY_POLL: "20ms" });
  await expect.poll(() => stack.sql`select from outbox.follow_ups where checks > 2`).toHaveLength(2);
  for (const { id } of twins) expect(await stack.state(id)).toBe("unconfirmed");
});

test("a list that Twilio cannot give does not end the turn of polling", async () => {
  const stack = await receiptStack({ RELAY_POLL: "1h" });
  loseAnswers(stack);
  await Promise.all([ana, ben, cem, dan].map((to) => stack.send({ to }, "unconfirmed")));
  stack.twilio.script = () => ({ kind: "error", status: 503, code: 20503, message: "Unavailable" });
  const [{ id }] = await stack.sql`select id from outbox.accounts where channel = 'sms'`;
  const { url: origin, accountSid, authToken } = stack.twilio;
  const account = {
    origin,
    accountSid,
    login: { user: accountSid, password: new Secret(authToken) },
    from: "+12025550100",
  };
  const log = { warn: vi.fn() };
  const context = { sql: stack.sql, actor: "relay", settings: { pollMs: 0, timeoutMs: 20_000 }, log };
  expect(await pollTexts(context, account, id)).toBe(true);
  expect(log.warn).toHaveBeenCalledTimes(4);

  stack.twilio.script = () => ({ kind: "rate-limit" });
  await expect(pollTexts(context, account, id)).rejects.toMatchObject({ reason: { code: "rate_limited" } });
});

test("a key that may send and not read fails a check at once, until Twilio answers again", async () => {
  const stack = await receiptStack();
  const refusal = { kind: "error", status: 401, code: 20003, message: "Authenticate" };
  stack.twilio.script = ({ step }) => (step === "fetch" ? refusal : undefined);
  const { id } = await stack.send({ to: ana });
  await expect
    .poll(() => stack.check("statuses:sms/default"))
    .toMatchObject({ status: "failing", quiet: false, title: expect.stringContaining("its login was refused") });

  // Neither a list that answers nor another kind of failure ends it.
  stack.twilio.script = ({ step }) => (step === "list" ? undefined : { kind: "server-error" });
  await stack.send({ to: ben }, "unconfirmed");
  const asked = async () => (await stack.sql`select min(checks) from outbox.follow_ups`)[0].min;
  await expect.poll(asked).toBeGreaterThan(2);
  expect(await stack.check("statuses:sms/default")).toMatchObject({ status: "failing" });

  stack.twilio.advance(stack.textTo(ana), delivered);
  stack.twilio.script = undefined;
  await stack.reaches(id, "delivered");
  await expect.poll(() => stack.check("statuses:sms/default")).toBeUndefined();
});

test("other trouble with statuses counts once it has lasted ten minutes, and until no text is left to ask about", async () => {
  const stack = await receiptStack();
  const { sql } = stack;
  stack.twilio.script = ({ step }) => (step === "fetch" ? { kind: "garbage" } : undefined);
  await stack.send({ to: ana });
  await expect.poll(() => sql`select from outbox.failed_polls`).toHaveLength(1);
  await sql`update outbox.follow_ups set check_at = null`;
  const checkAfter = (first, latest) =>
    sql.begin(async (tx) => {
      await tx`update outbox.failed_polls set since = now() - ${first}::interval, latest_at = now() - ${latest}::interval`;
      return runChecks(await readFacts(tx)).find(({ id }) => id === "statuses:sms/default")?.status;
    });
  expect(await checkAfter("50 minutes", "50 minutes")).toBeUndefined();
  expect(await checkAfter("60 minutes", "50 minutes")).toBe("failing");
  expect(await checkAfter("72 hours", "2 hours")).toBeUndefined();
});

test("a callback settles an unconfirmed text, although it came while no relay ran", async () => {
  const stack = await receiptStack(callbacksOnly);
  loseAnswers(stack);
  const { id } = await stack.send({ to: ana }, "unconfirmed");
  await stack.relay.stop();
  expect(await stack.twilio.callBack(stack.textTo(ana), delivered, { via: stack.apiUrl })).toBe(204);
  expect(await stack.state(id)).toBe("unconfirmed");
  await stack.startRelay();
  const { receipt, attempts } = await stack.reaches(id, "delivered");
  expect([receipt, attempts]).toMatchObject([{ id: stack.textTo(ana).sid, evidence: "callback" }, 1]);
});

test("delivered before the create call returns, then sent, then delivered again, only moves forward", async () => {
  const stack = await receiptStack(callbacksOnly);
  const answer = checkpoint();
  stack.twilio.script = ({ step }) => (step === "stored" ? answer.wait() : undefined);
  const { id } = await stack.draft({ to: ana });
  await answer.reached;
  const callBack = (status) => stack.twilio.callBack(stack.textTo(ana), { status }, { via: stack.apiUrl });
  await callBack("delivered");
  await stack.reaches(id, "delivered");
  answer.open();
  for (const status of ["sent", "delivered", "undelivered"]) await callBack(status);
  await callbacksJudged(stack);
  await stack.relay.stop();

  const message = await stack.get(id);
  expect(message).toMatchObject({ state: "delivered", attempts: 1, receipt: { response: "delivered" } });
  expect(message.history.slice(2).map(({ event, state }) => [event, state])).toEqual([
    ["delivered", "delivered"],
    ["accepted", "delivered"],
  ]);
});

test("an earlier attempt's failure does not undo its retry", async () => {
  const stack = await receiptStack(callbacksOnly);
  loseAnswers(stack);
  const { id } = await stack.send({ to: ana }, "unconfirmed");
  const first = stack.textTo(ana);
  stack.twilio.script = undefined;
  await stack.review(id, "retry", { acceptDuplicate: true });
  await stack.reaches(id, "sent");
  await stack.twilio.callBack(first, { status: "failed", errorCode: 30008 }, { via: stack.apiUrl });
  await callbacksJudged(stack);
  expect(await stack.get(id)).toMatchObject({ state: "sent", receipt: { id: stack.textTo(ana).sid } });
});

test("an earlier attempt's delivery outranks its retry's failure", async () => {
  const stack = await receiptStack(callbacksOnly);
  loseAnswers(stack);
  const { id } = await stack.send({ to: ana }, "unconfirmed");
  const first = stack.textTo(ana);
  stack.twilio.script = undefined;
  await stack.review(id, "retry", { acceptDuplicate: true });
  await stack.reaches(id, "sent");
  await stack.twilio.callBack(stack.textTo(ana), { status: "failed", errorCode: 30008 }, { via: stack.apiUrl });
  await stack.reaches(id, "bounced");
  await stack.twilio.callBack(first, delivered, { via: stack.apiUrl });
  const { receipt, needsReview } = await stack.reaches(id, "delivered");
  expect([receipt.id, receipt.errorCode, needsReview]).toEqual([first.sid, undefined, false]);
});

test("a failure that is about one number leaves the account sending", async () => {
  const stack = await receiptStack();
  const { id } = await stack.send({ to: ana });
  stack.twilio.advance(stack.textTo(ana), { status: "failed", errorCode: 21703 });
  expect([(await stack.reaches(id, "bounced")).reason.code, await restOf(stack)]).toEqual([
    "recipient_refused",
    undefined,
  ]);
});

test("a callback from a proxy is verified against the public URL, and rejections are counted and shown", async () => {
  const stack = await receiptStack(callbacksOnly);
  const [{ id }, other] = await Promise.all([stack.send({ to: ana }), stack.send({ to: ben })]);
  const text = stack.textTo(ana);
  const via = stack.apiUrl;
  const signedFor = (statusCallback) => stack.twilio.callBack({ ...text, statusCallback }, delivered, { via });
  expect(text.statusCallback).toMatch(/^https:\/\/hooks\.example\.com\/v1\/callbacks\/twilio\/.+\/1\/[0-9a-f]{32}$/);

  // The token opens only its own attempt.
  expect(await signedFor(text.statusCallback.replace(id, other.id))).toBe(403);
  expect(await signedFor(text.statusCallback.replace("/1/", "/2/"))).toBe(403);
  expect(await signedFor(text.statusCallback.replace("https:", "http:"))).toBe(204);
  expect(await stack.twilio.callBack(text, delivered, { via, authToken: "wrong" })).toBe(204);
  await callbacksJudged(stack);
  expect(await stack.state(id)).toBe("sent");
  expect(await stack.check("callbacks:sms/default")).toMatchObject({
    advice: true,
    title: expect.stringMatching(/^2 callbacks .* rejected/),
  });

  await signedFor(text.statusCallback);
  await stack.reaches(id, "delivered");
});

test("an API key sends and polls, and without the auth token no callback is asked for", async () => {
  const apiKey = { sid: "SK".padEnd(34, "1"), secret: "key-s3cret" };
  const login = { TWILIO_AUTH_TOKEN: "", TWILIO_API_KEY: apiKey.sid, TWILIO_API_SECRET: apiKey.secret };
  const stack = await receiptStack(
    { ...login, OUTBOX_PUBLIC_URL: "https://hooks.example.com" },
    { apiKey, delivers: true },
  );
  await Promise.all([stack.send({ to: ana }, "delivered"), stack.send({ to: "+12025550195" }, "bounced")]);
  expect(stack.textTo(ana).statusCallback).toBeUndefined();
});
