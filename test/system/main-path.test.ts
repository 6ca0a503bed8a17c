import { simpleParser } from "mailparser";
import { describe, expect, test } from "vitest";
import { backends, checkpoint, prepareStack, smtpLogin } from "../support/stack.ts";

describe.for(backends)("with BullMQ on %s", (backend) => {
  test("drafts go out with receipts, and each kind of failure ends in front of an operator", async () => {
    const stack = await prepareStack({ backend });
    const { agent, operator, cli, smtp, twilio } = stack;
    const { relay } = await stack.startAll({ RELAY_TIMEOUT: "2s" });
    const send = (...args) => cli(agent, ["send", "--json", "--wait", ...args]);

    const mail = await send(
      "--to",
      "ana@example.com",
      "--subject",
      "Refund",
      "--text",
      "It is on its way.",
      "--key",
      "r-1",
    );
    const [received] = smtp.received.all;
    expect(mail).toMatchObject({
      code: 0,
      json: { state: "sent", attempts: 1, receipt: { provider: "smtp", id: received.messageId } },
    });
    expect(mail.json.receipt.response).toMatch(/^250 /);
    expect(await simpleParser(received.raw)).toMatchObject({
      subject: "Refund",
      text: expect.stringContaining("on its way"),
    });

    const text = await send("--to", "+1 (202) 555-0103", "--text", "Your driver is here.");
    expect(text).toMatchObject({
      code: 0,
      json: { state: "sent", receipt: { provider: "twilio", id: twilio.received.all[0].sid } },
    });
    expect(twilio.received.all).toMatchObject([
      { to: "+12025550103", from: "+12025550100", body: "Your driver is here." },
    ]);
    expect(await cli(operator, ["status", "--json"])).toMatchObject({
      code: 0,
      json: { health: "ok", counts: { sent: 2 } },
    });

    const deferred = await send("--to", "defer-once@example.com", "--text", "Second time lucky.");
    expect(deferred.json).toMatchObject({ state: "sent", attempts: 2 });

    const refused = await send(
      "--to",
      "refuse-once@example.com",
      "--subject",
      "Private matter",
      "--text",
      "For your eyes.",
    );
    expect(refused).toMatchObject({ code: 1, json: { state: "dead", reason: { code: "recipient_refused" } } });
    const alarm = await stack.alarm(refused.json.id);
    expect(alarm).toMatch(/1 dead letter.*550 5\.1\.1/s);
    expect(alarm).toContain(`outbox retry ${refused.json.id}`);
    expect(alarm).not.toMatch(/refuse-once|Private matter|For your eyes/);
    expect((await cli(agent, ["retry", refused.json.id])).code).toBe(1);
    expect((await cli(operator, ["retry", refused.json.id])).code).toBe(0);
    await stack.reaches(refused.json.id, "sent");
    await stack.alarm("Recovered: 1 dead letter");

    const silent = await send("--to", "hang@example.com", "--text", "Did you get this?");
    expect(silent).toMatchObject({ code: 4, json: { state: "unconfirmed", receipt: null } });
    expect(await stack.alarm(silent.json.id)).toContain("1 unconfirmed message");
    expect((await cli(operator, ["retry", silent.json.id])).code).toBe(3);
    expect((await cli(operator, ["confirm", silent.json.id, "--json"])).json).toMatchObject({
      state: "sent",
      receipt: { provider: "operator" },
    });

    await relay.stop("SIGKILL");
    await stack.alarm("heartbeat is stale");
    expect((await cli(operator, ["status"])).code).toBe(1);
    await stack.start("relay");
    await stack.alarm("Recovered: A relay's heartbeat");

    const everyone = [
      "ana@example.com",
      "defer-once@example.com",
      "refuse-once@example.com",
      "hang@example.com",
      "+12025550103",
    ];
    expect(everyone.map(stack.copies)).toEqual([1, 1, 1, 1, 1]);
  });

  test("SIGTERM finishes what is in flight and hands back the rest", async () => {
    const stack = await prepareStack({ backend });
    const beforeAnswer = checkpoint();
    stack.smtp.script = async ({ step, address }) => {
      if (step === "rcpt" && address === "stuck@example.com") return { kind: "hang" };
      if (step === "stored") await beforeAnswer.wait();
    };
    const relay = await stack.start("relay", { SMTP_CONNECTIONS: "2" });
    const [stuck, inFlight, ...rest] = await stack.submit([{ to: "stuck@example.com" }, {}, {}, {}]);
    await beforeAnswer.reached;
    await stack.reaches(stuck.id, "sending");

    const stopped = relay.stop("SIGTERM");
    await stack.reaches(stuck.id, "queued");
    beforeAnswer.open();
    expect(await stopped).toBe(0);
    expect(await Promise.all([inFlight, stuck, ...rest].map(({ id }) => stack.get(id)))).toMatchObject([
      { state: "sent" },
      { state: "queued", attempts: 0 },
      { state: "queued" },
      { state: "queued" },
    ]);

    stack.smtp.script = undefined;
    await stack.start("relay");
    for (const { id } of [stuck, ...rest]) await stack.reaches(id, "sent");
    expect(stack.smtp.received.count).toBe(4);
  });

  test("a message waits for its time, and one that expires first is not sent", async () => {
    const stack = await prepareStack({ backend });
    await stack.start("relay");
    const sendAt = new Date(Date.now() + 1500);
    const scheduled = await stack.draft({ sendAt: sendAt.toISOString() });
    const tooLate = await stack.draft({ hold: true, expiresAt: sendAt.toISOString() });
    await stack.reaches(scheduled.id, "sent");
    expect((await stack.reaches(tooLate.id, "dead")).reason.code).toBe("hold_expired");
    expect(stack.smtp.received.all.map(({ at }) => at >= sendAt)).toEqual([true]);
  });
});

test("no secret reaches a log, a row or an alarm, even when the providers echo it", async () => {
  const stack = await prepareStack();
  const { smtp, twilio, discord, settings, sql } = stack;
  const plain = Buffer.from(`\0${smtpLogin.user}\0${smtpLogin.password}`).toString("base64");
  smtp.script = ({ step }) =>
    step === "auth" ? { kind: "reply", code: 535, text: `5.7.8 ${smtpLogin.password} ${plain}` } : undefined;
  twilio.script = () => ({ kind: "error", status: 400, code: 21211, message: `Bad number from ${twilio.authToken}` });
  discord.script = () => {
    discord.script = undefined;
    return { kind: "server-error" };
  };
  const debug = { OUTBOX_LOG_LEVEL: "debug" };
  await Promise.all([stack.start("api", debug), stack.start("relay", debug)]);
  await stack.start("watchdog", debug);
  await stack.client().send({ to: "ana@example.com", text: "Hello." });
  await stack.client().send({ to: "+12025550103", text: "Hello." });
  const alarms = [await stack.alarm("login was refused"), await stack.alarm("dead letter")];
  await Promise.all(stack.processes.map((service) => service.stop()));

  const tables = await sql`select tablename from pg_tables where schemaname = 'outbox'`;
  const rows = await Promise.all(
    tables.map(({ tablename }) => sql.unsafe(`select t::text from outbox.${tablename} t`)),
  );
  const everything = JSON.stringify([alarms, rows, stack.processes.map(({ stdout, stderr }) => stdout + stderr)]);
  expect(everything).toContain("5.7.8 [secret] [secret]");
  const databasePassword = new URL(settings.api.DATABASE_URL).password;
  for (const secret of [
    smtpLogin.password,
    plain,
    twilio.authToken,
    discord.token,
    stack.agent.token,
    databasePassword,
  ]) {
    expect(everything).not.toContain(secret);
  }
});

test("a running API and relay stop when the schema becomes newer, and the watchdog alarms", async () => {
  const stack = await prepareStack();
  const { api, relay } = await stack.startAll();
  await stack.sql`insert into outbox.migrations values (999, 'from the future')`;
  expect(await Promise.all([api.closed, relay.closed])).toEqual([2, 2]);
  expect(relay.stderr).toContain("Upgrade agent-outbox");
  expect(await stack.alarm("cannot read the database")).toContain("schema version 999");
});
