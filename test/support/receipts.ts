import { startApi } from "@outbox/api";
import { runChecks } from "@outbox/core/health";
import { readFacts } from "@outbox/db";
import { startSmtp, startTwilio } from "@outbox/sandbox";
import { expect, onTestFinished } from "vitest";
import { outboxDatabase, silentLog } from "./database.ts";
import { finished, launchOutbox, scratchFolder } from "./processes.ts";
import { relayInProcess } from "./relays.ts";
import { standIn } from "./stack.ts";

/** The API and a relay in this process, each with its own role, beside a Twilio that delivers only when told to. */
export async function receiptStack(env = {}, twilioOptions = {}) {
  const outbox = await outboxDatabase();
  const [smtp, twilio] = await Promise.all([startSmtp(), startTwilio(twilioOptions)].map(standIn));
  const options = { databaseUrl: await outbox.login("api"), sandbox: false, log: silentLog };
  const api = await startApi({ host: "127.0.0.1", port: 0 }, options);
  onTestFinished(() => api.stop());

  const relayLogin = await outbox.login("relay");
  const start = (more = {}) =>
    relayInProcess(relayLogin, {
      SMTP_URL: smtp.url,
      SMTP_FROM: "support@example.com",
      TWILIO_API_URL: twilio.url,
      TWILIO_ACCOUNT_SID: twilio.accountSid,
      TWILIO_AUTH_TOKEN: twilio.authToken,
      TWILIO_FROM: "+12025550100",
      RELAY_POLL: "20ms",
      ...env,
      ...more,
    });
  const request = (method, path, body, caller = outbox.operator) =>
    fetch(api.url + path, { method, headers: { authorization: `Bearer ${caller.token}` }, body: JSON.stringify(body) });
  const reaches = async (id, state) => {
    await expect.poll(() => outbox.state(id)).toBe(state);
    return outbox.get(id);
  };
  const cwd = scratchFolder();

  return {
    ...outbox,
    smtp,
    twilio,
    cwd,
    apiUrl: api.url,
    relay: await start(),
    startRelay: start,
    request,
    reaches,
    /** Drafts a message, and waits until it is in that state. */
    send: async (fields, state = "sent") => reaches((await outbox.draft(fields)).id, state),
    textTo: (number) => twilio.received.all.findLast(({ to }) => to === number),
    suppressed: async () =>
      (await outbox.sql`select address from outbox.suppressions order by 1`).map(({ address }) => address),
    check: async (id) => runChecks(await readFacts(outbox.sql)).find((check) => check.id === id),
    /** Hands in a report, and waits for the findings. */
    async handIn(mail) {
      const { id } = await (
        await request("POST", "/v1/reports", { content: Buffer.from(mail).toString("base64") })
      ).json();
      const findings = async () => (await (await request("GET", `/v1/reports/${id}`)).json()).findings;
      await expect.poll(findings).toBeTruthy();
      return findings();
    },
    cli: (args, rest = {}) =>
      finished(
        launchOutbox(args, {
          cwd,
          env: { OUTBOX_HOME: cwd, OUTBOX_URL: api.url, OUTBOX_TOKEN: outbox.operator.token },
          ...rest,
        }),
      ),
  };
}
