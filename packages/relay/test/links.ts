import { Environment } from "@outbox/core";
import { readAccounts } from "@outbox/core/settings";
import { startSmtp, startTwilio } from "@outbox/sandbox";
import { onTestFinished, vi } from "vitest";
import { standIn } from "../../../test/support/stack.ts";
import { loadProvider } from "../src/providers/index.ts";

export const login = { user: "outbox", password: "smtp-p4ssw0rd" };
export const messageId = "0190a1b2-0000-7000-8000-000000000001";

/** Reached only through `controlClock`, so that a busy machine times nothing out. */
const timeoutMs = 600_000;

export const reply = (code, text) => ({ kind: "reply", code, text });

/** A link for the account that these variables describe. `handOff` is a spy that grants the mark. */
async function linkFor(variables, defaultRecipient) {
  const [account] = readAccounts(new Environment(variables));
  const link = (await loadProvider(account, timeoutMs))();
  onTestFinished(() => link.close());
  const handOff = vi.fn(async () => true);
  const send = (recipients = [defaultRecipient], fields = {}) => {
    const envelope = { to: recipients.map((address) => ({ address })) };
    const outgoing = { id: messageId, recipients, envelope, body: { text: "Hello." }, lifetimeMs: 60_000 };
    return link.send({ ...outgoing, ...fields }, handOff);
  };
  return { link, handOff, send };
}

export async function smtpLink(options = {}, variables = {}) {
  const smtp = await standIn(startSmtp({ login, ...options }));
  const own = typeof variables === "function" ? variables(smtp) : variables;
  const settings = { SMTP_URL: smtp.url, SMTP_FROM: "support@example.com", ...own };
  return { smtp, ...(await linkFor(settings, "ana@example.com")) };
}

export async function twilioLink(variables = {}) {
  const twilio = await standIn(startTwilio());
  const settings = {
    TWILIO_API_URL: twilio.url,
    TWILIO_ACCOUNT_SID: twilio.accountSid,
    TWILIO_AUTH_TOKEN: twilio.authToken,
    TWILIO_FROM: "+12025550100",
    ...variables,
  };
  return { twilio, ...(await linkFor(settings, "+12025550103")) };
}

/** Makes the stand-in fail once, at that step. Resolves when the step comes. */
export function failOnce(server, name, fault) {
  return new Promise((resolve) => {
    server.script = ({ step }) => {
      if (step !== name) return undefined;
      server.script = undefined;
      resolve();
      return fault;
    };
  });
}

/** Call before a send. Gives the function that lets the provider's time run out. */
export function controlClock() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  return () => {
    if (vi.isFakeTimers()) vi.advanceTimersByTime(timeoutMs);
    vi.useRealTimers();
  };
}

/** An outcome as one comparable string. */
export const gist = ({ kind, reason }) => (reason ? `${kind}: ${reason.code}` : kind);
