import { Environment, Secret } from "@outbox/core";
import { readRelaySettings } from "@outbox/core/settings";
import { startRelay } from "@outbox/relay";
import { expect, onTestFinished } from "vitest";
import { silentLog } from "./database.ts";

/** A stack's relay in this process, which starts much sooner. It cannot be killed. */
export function relayHere(stack, env = {}) {
  const variables = { ...stack.settings.relay, RELAY_LEASE: "30s", ...env };
  return relayInProcess(new Secret(variables.DATABASE_URL), variables);
}

export async function relayInProcess(databaseUrl, variables) {
  const options = { databaseUrl, sandbox: false, log: silentLog };
  const relay = await startRelay(readRelaySettings(new Environment(variables)), options);
  let stopped;
  const stop = () => {
    stopped ??= relay.stop();
    return stopped;
  };
  onTestFinished(stop);
  return { stop };
}

/** Drafts that many messages, each to a recipient of its own. */
export async function draftMany(stack, count, fields = {}, agent = stack.agent) {
  const messages = [];
  while (messages.length < count) {
    const batch = Array.from({ length: Math.min(1000, count - messages.length) }, () => fields);
    messages.push(...(await stack.submit(batch, agent)));
  }
  return messages;
}

/** Waits until the outbox holds exactly these numbers of messages, by state. */
export function countsReach({ sql }, counts) {
  const read = async () =>
    Object.fromEntries(await sql`select state, count(*)::integer from outbox.messages group by state`.values());
  return expect.poll(read).toEqual(counts);
}

/** The reason code for which a mail account rests, if it does. */
export async function troubleOf({ sql }, name = "default") {
  const [account] = await sql`select trouble from outbox.accounts where channel = 'email' and name = ${name}`;
  return account.trouble?.code;
}
