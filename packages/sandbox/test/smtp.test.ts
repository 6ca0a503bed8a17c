import { createTransport } from "nodemailer";
import { describe, expect, test } from "vitest";
import { type SmtpFault, type SmtpOptions, type SmtpStandIn, startSmtp } from "../src/index.ts";
import { makeCertificate } from "./certificate.ts";
import { closedAfterTest, faultAt, signal } from "./support.ts";

const login = { user: "relay@example.com", password: "p@ss: w/rd%" };
const certificate = makeCertificate();
const mail = { from: "agent@example.com", to: "ana@example.com", subject: "Hello", text: "Your order left." };

const start = (options?: SmtpOptions) => closedAfterTest(startSmtp(options));

function send(smtp: SmtpStandIn, fields: object = {}, transport: object = {}) {
  return createTransport({ url: smtp.url, name: "test", tls: { ca: certificate.cert }, ...transport }).sendMail({
    ...mail,
    ...fields,
  });
}

test("stores a mail and answers with a receipt that says sandbox", async () => {
  const smtp = await start();
  const info = await send(smtp, { bcc: "bo@example.com" });
  expect(info.response).toMatch(/^250 2\.0\.0 queued as sandbox-[0-9A-F]{12}$/);
  expect(smtp.received.all).toEqual([
    {
      from: "agent@example.com",
      to: ["ana@example.com", "bo@example.com"],
      raw: expect.any(Buffer),
      messageId: info.messageId,
      secure: false,
      connection: 1,
      at: expect.any(Date),
    },
  ]);
});

test("keeps the bytes of a large mail whose lines begin with dots", async () => {
  const smtp = await start();
  const raw = `Subject: dots\r\n\r\nMessage-ID: <quoted@example.com>\r\n${".\r\n..zoë\r\n".repeat(50_000)}`;
  await send(smtp, { raw, envelope: { from: mail.from, to: mail.to } });
  expect(smtp.received.all[0]?.raw.equals(Buffer.from(raw))).toBe(true);
  expect(smtp.received.all[0]?.messageId).toBeUndefined();
});

test("counts open connections and their peak", async () => {
  const smtp = await start({ script: ({ step }) => (step === "stored" ? smtp.received.waitForCount(3) : undefined) });
  const pool = createTransport({ url: smtp.url, name: "test", pool: true, maxConnections: 3 });
  await Promise.all(Array.from({ length: 12 }, () => pool.sendMail(mail)));
  expect([smtp.received.count, smtp.openConnections]).toEqual([12, 3]);
  expect(new Set(smtp.received.all.map(({ connection }) => connection))).toEqual(new Set([1, 2, 3]));
  pool.close();
  await expect.poll(() => smtp.openConnections).toBe(0);
  expect(smtp.peakConnections).toBe(3);
});

test("starts again on the same port and continues a history, but shares no port", async () => {
  const first = await start();
  await send(first);
  await expect(startSmtp({ port: first.port })).rejects.toMatchObject({ code: "EADDRINUSE" });
  await first.close();
  await expect(send(first)).rejects.toThrow("ECONNREFUSED");
  const second = await start({ port: first.port, received: first.received });
  await send(first);
  expect(second.received.count).toBe(2);
});

test("takes a non-ASCII address only with SMTPUTF8", async () => {
  const [modern, old] = await Promise.all([start(), start({ smtpUtf8: false })]);
  await send(modern, { to: "zoë@example.com" });
  await expect(send(old, { to: "zoë@example.com" })).rejects.toMatchObject({ responseCode: 553 });
  await send(old, { to: "ana@bücher.example" });
  expect(modern.received.all[0]?.to).toEqual(["zoë@example.com"]);
  expect(old.received.all[0]?.to).toEqual(["ana@xn--bcher-kva.example"]);
});

describe("login", () => {
  test.each(["PLAIN", "LOGIN"])("%s takes the right password only", async (authMethod) => {
    const smtp = await start({ login });
    await send(smtp, {}, { authMethod });
    const url = `smtp://relay%40example.com:wrong@127.0.0.1:${smtp.port}`;
    await expect(send(smtp, {}, { authMethod, url })).rejects.toMatchObject({ code: "EAUTH", responseCode: 535 });
    expect(smtp.received.count).toBe(1);
  });

  test("is required once configured", async () => {
    const smtp = await start({ login });
    await expect(send(smtp, {}, { url: `smtp://127.0.0.1:${smtp.port}` })).rejects.toMatchObject({ responseCode: 530 });
  });
});

describe.each(["starttls", "implicit"] as const)("TLS by %s", (mode) => {
  const tls = { mode, ...certificate };

  test("carries a login and a mail, and outlives a client that distrusts it", async () => {
    const smtp = await start({ login, tls });
    await expect(send(smtp, {}, { tls: {} })).rejects.toThrow(/self.signed/);
    await send(smtp);
    expect(smtp.received.all).toMatchObject([{ secure: true }]);
    await expect.poll(() => smtp.openConnections).toBe(0);
  });

  test("can be reset before the greeting", async () => {
    const smtp = await start({ tls, script: faultAt("connect", { kind: "reset" }) });
    await expect(send(smtp)).rejects.toThrow("ECONNRESET");
    await expect.poll(() => smtp.openConnections).toBe(0);
  });

  test("can be reset after the dot", async () => {
    const smtp = await start({ tls, script: faultAt("dot", { kind: "reset", store: true }) });
    await expect(send(smtp)).rejects.toThrow("ECONNRESET");
    expect(smtp.received.count).toBe(1);
    await expect.poll(() => smtp.openConnections).toBe(0);
  });
});

describe("script", () => {
  test("sees every step in order", async () => {
    const steps: object[] = [];
    const smtp = await start({ login });
    smtp.script = (step) => void steps.push(step);
    const { messageId } = await send(smtp);
    const recipients = [mail.to];
    expect(steps).toMatchObject([
      { step: "connect", connection: 1 },
      { step: "auth", user: login.user },
      { step: "mail", address: mail.from },
      { step: "rcpt", address: mail.to },
      { step: "data", recipients },
      { step: "body", recipients },
      { step: "dot", recipients, messageId },
      { step: "stored", recipients, messageId },
    ]);
  });

  describe.each(["connect", "auth", "mail", "rcpt", "data", "body", "dot"])("at %s", (name) => {
    test.each<[SmtpFault, RegExp]>([
      [{ kind: "reply", code: 451, text: "4.3.0 not now" }, /451 4\.3\.0 not now/],
      [{ kind: "garbage" }, /sandbox garbage/],
      [{ kind: "reset" }, /ECONNRESET|EPIPE|closed/],
      [{ kind: "close" }, /closed|ECONNRESET|EPIPE/],
    ])("%o fails the send and stores nothing", async (fault, message) => {
      const smtp = await start({ login, script: faultAt(name, fault) });
      await expect(send(smtp)).rejects.toThrow(message);
      await expect.poll(() => smtp.openConnections).toBe(0);
      expect(smtp.received.count).toBe(0);
    });

    test("a hang lasts until the stand-in closes", async () => {
      const reached = signal();
      const smtp = await start({ login });
      smtp.script = ({ step }) => {
        if (step !== name) return undefined;
        reached.fire();
        return { kind: "hang" };
      };
      const failed = expect(send(smtp)).rejects.toThrow();
      await reached.fired;
      expect(smtp.openConnections).toBe(1);
      await smtp.close();
      await failed;
      expect([smtp.openConnections, smtp.received.count]).toEqual([0, 0]);
    });
  });

  test.each(["reset", "close", "garbage"] as const)("%s at the dot can leave the mail stored", async (kind) => {
    const smtp = await start({ script: faultAt("dot", { kind, store: true }) });
    await expect(send(smtp)).rejects.toThrow();
    expect(smtp.received.count).toBe(1);
  });

  test("a scripted 250 at the dot stores the mail", async () => {
    const smtp = await start({ script: faultAt("dot", { kind: "reply", code: 250, text: "Ok 0100-abc" }) });
    expect((await send(smtp)).response).toBe("250 Ok 0100-abc");
    expect(smtp.received.count).toBe(1);
  });

  test("holds the 250 of a stored mail", async () => {
    const release = signal();
    const smtp = await start({ script: faultAt("stored", release.fired) });
    const sending = send(smtp);
    await smtp.received.waitForCount(1);
    // A whole conversation on another connection gives an early 250 time to arrive.
    const verifying = createTransport({ url: smtp.url, name: "test" }).verify();
    expect(await Promise.race([sending, verifying])).toBe(true);
    release.fire();
    expect((await sending).accepted).toEqual([mail.to]);
  });
});

describe("special addresses", () => {
  test("refuse@ and defer@ always fail, and the other recipients get the mail", async () => {
    const smtp = await start();
    for (const round of [0, 1]) {
      const info = await send(smtp, {
        to: [mail.to, "Refuse@example.org", "defer+7@example.com", "refused@example.com"],
      });
      expect(info.rejectedErrors?.map(({ response }) => response?.slice(0, 9))).toEqual(["550 5.1.1", "451 4.3.0"]);
      expect(smtp.received.all[round]?.to).toEqual([mail.to, "refused@example.com"]);
    }
  });

  test.each([
    ["refuse-once", 550],
    ["defer-once", 451],
  ])("%s@ fails once for each tag", async (local, responseCode) => {
    const smtp = await start();
    const addresses = [`${local}@example.com`, `${local}+second@example.com`];
    for (const to of addresses) {
      await expect(send(smtp, { to })).rejects.toMatchObject({ responseCode });
      await send(smtp, { to });
    }
    expect(smtp.received.all.flatMap(({ to }) => to)).toEqual(addresses);
  });

  test("hang@ is stored and never answered", async () => {
    const smtp = await start();
    const failed = expect(send(smtp, { to: "hang@example.com" })).rejects.toMatchObject({ command: "CONN" });
    await smtp.received.waitForCount(1);
    await createTransport({ url: smtp.url, name: "test" }).verify();
    await smtp.close();
    await failed;
  });

  test("can be turned off", async () => {
    const smtp = await start({ specialAddresses: false });
    expect((await send(smtp, { to: "refuse@example.com" })).accepted).toEqual(["refuse@example.com"]);
  });
});
