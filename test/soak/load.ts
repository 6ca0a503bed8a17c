import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Secret } from "@outbox/core";
import * as db from "@outbox/db";
import { open } from "../support/database.ts";

export const draftsPerSecond = 25;

const areaCodes = [212, 213, 312, 404, 415, 503, 512, 617, 702, 808];
const prose = "Your order has left the warehouse, and should reach you within two days. ".repeat(25);
const file = { filename: "invoice.pdf", content: randomBytes(75_000).toString("base64") };

/** Of each hundred: 20 texts, and mail of which two are deferred once, one refused, one held and two have a file. */
function draftNumber(number) {
  const key = `draft-${number}`;
  if (number % 5 === 0) {
    const serial = number / 5;
    return { key, to: `+1${areaCodes[serial % 10]}${5_550_000 + Math.floor(serial / 10)}`, text: "It is on its way." };
  }
  const mail = { key, to: `ana${number}@example.com`, subject: `Order ${number}`, text: prose };
  if (number % 50 === 1) return { ...mail, to: `defer-once+${number}@example.com` };
  if (number % 50 === 2) return { ...mail, attachments: [file] };
  if (number % 100 === 3) return { ...mail, to: `refuse+${number}@example.com` };
  if (number % 100 === 4) return { ...mail, hold: true };
  if (number % 20 === 6) return { ...mail, cc: [`ben${number}@example.com`, `cai${number}@example.com`] };
  if (number % 20 === 7) return { ...mail, sendAt: new Date(Date.now() + 15_000).toISOString() };
  return mail;
}

/** Agents that draft over HTTP and SQL, a job that pings, and an operator who reviews, until `stopping` aborts. */
export async function applyLoad(stack, stopping) {
  const [agent, operator] = [stack.client(), stack.client(stack.operator)];
  const agentSql = open(await db.setAgentLogin(stack.sql, stack.url, stack.agent.name), { connections: 1 });
  await agent.request({ method: "POST", path: "/v1/monitors", body: { slug: "job", every: "1h" } });
  const pingUrl = `${stack.apiUrl}/ping/${db.pingKeyOf(new Secret(stack.agent.token))}/job`;
  let drafted = 0;

  const draftOne = (number) =>
    number % 10 === 9
      ? agentSql`select outbox.enqueue(${JSON.stringify(draftNumber(number))}::text::jsonb)`
      : agent.send(draftNumber(number));
  const review = async () => {
    for (const [state, action] of Object.entries({ held: "approve", dead: "discard" })) {
      for (const { id } of (await operator.list({ state })).messages) await operator.review(id, action);
    }
    await operator.status();
  };
  const every = async (ms, work) => {
    for (let due = performance.now(); !stopping.aborted; due += ms) {
      await work();
      await sleep(Math.max(0, due + ms - performance.now()));
    }
  };
  await Promise.all([
    every(5000 / draftsPerSecond, () => Promise.all([1, 2, 3, 4, 5].map(() => draftOne(drafted++)))),
    every(1000, async () => (await fetch(pingUrl, { method: "POST", body: prose })).text()),
    every(20_000, review),
  ]);
  return { drafted, review };
}
