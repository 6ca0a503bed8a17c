import { connect } from "node:net";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { type SmtpOptions, startSmtp } from "../src/index.ts";
import { makeCertificate } from "./certificate.ts";
import { closedAfterTest, faultAt, signal } from "./support.ts";

const envelope = "MAIL FROM:<agent@example.com>\r\nRCPT TO:<ana@example.com>\r\nDATA\r\n";

/** A bare socket, for what a well-behaved client never does. */
async function converse(options?: SmtpOptions) {
  const smtp = await closedAfterTest(startSmtp(options));
  const socket = connect({ host: "127.0.0.1", port: smtp.port, noDelay: true });
  onTestFinished(() => void socket.destroy());
  const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
  const say = async (text: string, replies = 1): Promise<(string | undefined)[]> => {
    socket.write(text);
    const codes = [];
    while (codes.length < replies) codes.push((await lines.next()).value?.slice(0, 3));
    return codes;
  };
  await say("");
  await say("HELO test\r\n");
  return { smtp, socket, say };
}

test("answers pipelined commands in order, an empty mail included", async () => {
  const { smtp, say } = await converse();
  expect(await say(envelope, 3)).toEqual(["250", "250", "354"]);
  expect(await say(`.\r\n${envelope}`, 4)).toEqual(["250", "250", "250", "354"]);
  expect(await say("..\r\n.\r\nQUIT\r\n", 3)).toEqual(["250", "221", undefined]);
  expect(smtp.received.all.map(({ raw }) => raw.toString())).toEqual(["", ".\r\n"]);
});

test.each([1, 2, 3, 4])("finds a final dot that is split after byte %i, and a folded Message-ID", async (split) => {
  const arrived = signal();
  const { smtp, socket, say } = await converse({
    script: ({ step }) => (step === "body" ? arrived.fire() : undefined),
  });
  await say(envelope, 3);
  socket.write(`Message-Id:\r\n <a@example.com>\r\n\r\nHi${"\r\n.\r\n".slice(0, split)}`);
  await arrived.fired;
  expect(await say("\r\n.\r\n".slice(split))).toEqual(["250"]);
  expect(smtp.received.all[0]?.messageId).toBe("<a@example.com>");
  expect(smtp.received.all[0]?.raw.toString()).toMatch(/\r\nHi\r\n$/);
});

test("stores nothing when the connection ends inside the final dot", async () => {
  const { smtp, socket, say } = await converse();
  await say(envelope, 3);
  socket.end("Subject: cut\r\n\r\nHi\r\n.\r");
  await expect.poll(() => smtp.openConnections).toBe(0);
  expect(smtp.received.count).toBe(0);
});

test("stores a mail whose sender left just after the dot", async () => {
  const release = signal();
  const { smtp, socket, say } = await converse({ script: faultAt("body", release.fired) });
  await say(envelope, 3);
  socket.end("Hi\r\n.\r\n");
  await expect.poll(() => smtp.openConnections).toBe(0);
  release.fire();
  expect((await smtp.received.waitFor(() => true)).raw.toString()).toBe("Hi\r\n");
});

test("a hung connection closes when its client leaves", async () => {
  const { smtp, socket, say } = await converse({ script: faultAt("dot", { kind: "hang", store: true }) });
  await say(envelope, 3);
  socket.write("Hi\r\n.\r\n");
  await smtp.received.waitForCount(1);
  expect(await Promise.all([say("NOOP\r\n"), void socket.end()])).toEqual([[undefined], undefined]);
  await expect.poll(() => smtp.openConnections).toBe(0);
});

test.each([false, true])("a reply during the body is the mail's only answer (store: %s)", async (store) => {
  const { smtp, say } = await converse({ script: faultAt("body", { kind: "reply", code: 451, text: "no", store }) });
  await say(envelope, 3);
  expect(await say("Hi\r\n")).toEqual(["451"]);
  expect(await say(".\r\nQUIT\r\n")).toEqual(["221"]);
  expect(smtp.received.count).toBe(Number(store));
});

test("421 closes the connection", async () => {
  const { say } = await converse({ script: faultAt("mail", { kind: "reply", code: 421, text: "4.7.0 slow\ndown" }) });
  expect(await say(envelope, 3)).toEqual(["421", "421", undefined]);
});

test.each([
  ["RCPT TO:<ana@example.com>", "503"],
  ["DATA", "503"],
  ["MAIL FROM:agent@example.com", "501"],
  ["MAIL FROM:<zoë@example.com>", "553"],
  ["STARTTLS", "502"],
  ["AUTH PLAIN", "502"],
  ["GET / HTTP/1.1", "500"],
])("answers %s with %s and carries on", async (command, code) => {
  const { say } = await converse();
  expect(await say(`${command}\r\nNOOP\r\n`, 2)).toEqual([code, "250"]);
});

test("takes no password before STARTTLS, and closes in the middle of a handshake", async () => {
  const tls = { mode: "starttls", ...makeCertificate() } as const;
  const { smtp, say } = await converse({ tls, login: { user: "relay", password: "secret" } });
  expect(await say("AUTH LOGIN\r\nSTARTTLS\r\n", 2)).toEqual(["530", "220"]);
  await smtp.close();
  expect(await say("")).toEqual([undefined]);
});
