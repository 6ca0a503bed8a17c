import { describe, expect, test } from "vitest";
import { checkpoint } from "../../../test/support/stack.ts";
import { controlClock, failOnce, gist, messageId, reply, smtpLink } from "./links.ts";

const faults = {
  451: reply(451, "4.3.0 try later"),
  421: reply(421, "4.7.0 closing"),
  550: reply(550, "5.0.0 no"),
  reset: { kind: "reset" },
  close: { kind: "close" },
  hang: { kind: "hang" },
  garbage: { kind: "garbage" },
};

const unreachable = "account: connection_failed";
const slowDown = "account: rate_limited";
const deferred = "later: deferred";
const lost = "later: connection_lost";
const doubt = "unknown: no_answer";

/** For each step: what a 451, a 421, a 550, and any lack of a proper answer come to. */
const outcomes = {
  connect: [unreachable, slowDown, unreachable, unreachable],
  auth: [unreachable, slowDown, "account: login_refused", unreachable],
  mail: [deferred, slowDown, "account: sender_refused", lost],
  rcpt: [deferred, slowDown, "refused: recipient_refused", lost],
  data: [deferred, slowDown, "refused: content_refused", lost],
  body: [deferred, slowDown, "refused: content_refused", lost],
  dot: [deferred, slowDown, "refused: content_refused", doubt],
};

const cases = Object.entries(outcomes).flatMap(([step, [at451, at421, at550, otherwise]]) =>
  Object.keys(faults).map((fault) => [fault, step, { 451: at451, 421: at421, 550: at550 }[fault] ?? otherwise]),
);

describe.for([true, false])("with pipelining %s", (pipelining) => {
  // Silence during the body cannot be told from silence after the dot.
  test.for(cases.filter(([fault, step]) => fault !== "hang" || step !== "body"))(
    "%s at %s is %s, and the link then sends the next mail",
    async ([fault, step, expected]) => {
      const { smtp, send, handOff } = await smtpLink({ pipelining });
      const timeOut = fault === "hang" ? controlClock() : undefined;
      // The database is slower than the server's objection to the body.
      if (step === "body") handOff.mockReturnValue(new Promise(() => {}));
      const reached = failOnce(smtp, step, faults[fault]);
      const sending = send();
      await reached;
      timeOut?.();
      const outcome = await sending;

      expect(gist(outcome)).toBe(expected);
      expect(gist(outcome.rejected?.get("ana@example.com") ?? outcome)).toBe(expected);
      if (step !== "body") expect(handOff).toHaveBeenCalledTimes(step === "dot" ? 1 : 0);
      handOff.mockResolvedValue(true);
      expect(gist(await send(["ben@example.com"]))).toBe("accepted");
      expect(smtp.received.all.map(({ to }) => to)).toEqual([["ben@example.com"]]);
    },
  );

  test("each recipient gets a verdict of their own", async () => {
    const { smtp, send } = await smtpLink({ pipelining });
    const verdicts = ({ rejected }) => [...rejected].map(([address, verdict]) => `${address} ${gist(verdict)}`);
    const expected = ["refuse@example.com refused: recipient_refused", `defer@example.com ${deferred}`];
    const some = await send(["refuse@example.com", "ana@example.com", "defer@example.com"]);
    expect([gist(some), verdicts(some)]).toEqual(["accepted", expected]);
    expect(verdicts(await send(["refuse@example.com", "defer@example.com"]))).toEqual(expected);
    expect(smtp.received.all.map(({ to }) => to)).toEqual([["ana@example.com"]]);
  });

  test.for([
    ["garbage", lost],
    ["421", slowDown],
  ])("%s at the first of several recipients ends the try for all", async ([fault, expected]) => {
    const { smtp, send, handOff } = await smtpLink({ pipelining });
    failOnce(smtp, "rcpt", faults[fault]);
    expect(gist(await send(["ana@example.com", "ben@example.com"]))).toBe(expected);
    expect(handOff).not.toHaveBeenCalled();
  });
});

test("mails share one connection, also after a refusal, and the receipt has the server's words", async () => {
  const { smtp, link, send } = await smtpLink();
  const { receipt } = await send();
  await send(["refuse@example.com"]);
  await send();
  const id = `<${messageId}@example.com>`;
  expect(receipt).toEqual({ provider: "smtp", id, response: expect.stringMatching(/^250 2\.0\.0 queued as/) });
  expect(smtp.received.all).toMatchObject([1, 1].map((connection) => ({ connection, messageId: id })));
  await link.close();
  await expect.poll(() => smtp.openConnections).toBe(0);
});

describe("the final dot", () => {
  test("waits for the mark, however large the mail", async () => {
    const { smtp, send, handOff } = await smtpLink();
    const mark = checkpoint();
    handOff.mockImplementation(() => mark.wait().then(() => true));
    const bodyArrived = failOnce(smtp, "body", undefined);
    const sending = send(undefined, { body: { text: ".\nA line.\n".repeat(50_000) } });
    await Promise.all([mark.reached, bodyArrived]);
    expect(smtp.received.count).toBe(0);
    mark.open();
    expect(gist(await sending)).toBe("accepted");
    expect(String(smtp.received.all[0].raw).match(/^\.\r$/gm)).toHaveLength(50_000);
  });

  test.for([
    ["the mark is refused", "withheld", undefined],
    ["the database outlasts the timeout", "withheld", ({ timeOut }) => timeOut()],
    ["the send is withdrawn", "withheld", ({ link }) => link.withdraw()],
    ["the server defers during the body", deferred, ({ answer }) => answer({ ...faults[451], store: true })],
    ["the server says 250 during the body", lost, ({ answer }) => answer({ ...reply(250, "ok"), store: true })],
  ])("is never written if %s", async ([, expected, interfere]) => {
    const { smtp, link, send, handOff } = await smtpLink();
    const timeOut = controlClock();
    const [mark, early] = [checkpoint(), checkpoint()];
    handOff.mockImplementation(() => (interfere ? mark.wait().then(() => true) : Promise.resolve(false)));
    smtp.script = ({ step }) => (step === "body" ? early.wait() : undefined);
    const sending = send();
    if (interfere) await mark.reached.then(() => interfere({ timeOut, link, answer: early.open }));
    expect(gist(await sending)).toBe(expected);
    timeOut();
    mark.open();
    early.open();
    await expect.poll(() => smtp.openConnections).toBe(0);
    expect(smtp.received.count).toBe(0);
  });

  test.for(["2junk", "251 forwarded", "354 go on", "45"])("answered with %j leaves doubt", async (text) => {
    const { smtp, send } = await smtpLink();
    failOnce(smtp, "stored", { kind: "garbage", text });
    expect(gist(await send())).toBe(doubt);
    expect(smtp.received.count).toBe(1);
  });

  test.for([
    ["accepted", undefined],
    [deferred, faults[451]],
    [doubt, faults.reset],
  ])("answered after the timeout is still heard: %s", async ([expected, fault]) => {
    const { smtp, send } = await smtpLink();
    const timeOut = controlClock();
    const dot = checkpoint();
    smtp.script = ({ step }) => (step === "dot" ? dot.wait() : undefined);
    const sending = send();
    await dot.reached;
    timeOut();
    const outcome = await sending;
    expect(gist(outcome)).toBe(doubt);
    dot.open(fault);
    expect(gist(await outcome.answer)).toBe(expected);
  });

  test("cannot be taken back by a withdrawal", async () => {
    const { smtp, link, send } = await smtpLink();
    smtp.script = ({ step }) => (step === "stored" ? link.withdraw() : undefined);
    expect(gist(await send())).toBe("accepted");
  });
});

test("no line of the mail is written unless DATA is answered with 354", async () => {
  const { smtp, send, handOff } = await smtpLink();
  failOnce(smtp, "data", { kind: "garbage", text: "250 ok" });
  expect(gist(await send())).toBe(lost);
  expect(handOff).not.toHaveBeenCalled();
});

test.for(["connect", "auth", "rcpt"])("a withdrawal at %s ends the send, and opens nothing more", async (step) => {
  const { smtp, link, send } = await smtpLink();
  const reached = failOnce(smtp, step, faults.hang);
  const sending = send();
  await reached;
  link.withdraw();
  expect(gist(await sending)).toBe("withheld");
  smtp.script = () => faults.hang;
  expect(gist(await send())).toBe("withheld");
});

test("a closed port is the account's trouble", async () => {
  const { smtp, send } = await smtpLink();
  await smtp.close();
  expect(gist(await send())).toBe(unreachable);
});
