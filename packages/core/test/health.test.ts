import { verdict } from "@outbox/core";
import { runChecks } from "@outbox/core/health";
import { groupActions } from "@outbox/core/review";
import { expect, test } from "vitest";
import { maskRecipients, quote } from "../src/health/wording.ts";
import { account, ago, facts, monitor, monitors, relay, review } from "./facts.ts";

function judge(fields) {
  const checks = runChecks(facts(fields));
  return [verdict(checks), ...checks.filter(({ status, quiet }) => status !== "ok" && !quiet).map(({ id }) => id)];
}

const killed = relay({ beatAt: ago(60) });
const trouble = (code, seconds) => ({
  accounts: [account({ trouble: { code, message: "No." }, troubleSince: ago(seconds) })],
});
const pause = (seconds) => ({
  pauses: [{ account: null, agent: null, actor: "operator:ana", note: null, since: ago(seconds) }],
});
const waiting = (fields) => ({ accounts: [account({ waitingSince: ago(300), ...fields })] });
const held = (seconds) => ({
  approvals: {
    total: 1,
    oldest: [{ id: review([]).latest[0].id, agent: "bot", since: ago(seconds), expiresAt: ago(-9) }],
  },
});
const blocked = (code, tries) => ({
  blocks: { clipped: false, groups: [{ agent: "bot", code, tries, drafts: 1, since: ago(9), latestId: "id" }] },
});
const lostApi = (seconds) => ({ api: { periodMs: 5000, beatAt: ago(seconds) } });

test.for([
  ["a healthy system", {}, ["ok"]],
  ["a beat of twice the period", { relays: [relay({ beatAt: ago(10) })] }, ["ok"]],
  [
    "an older beat, without alarming for its account too",
    { relays: [relay({ beatAt: ago(11) })] },
    ["unknown", "relay"],
  ],
  ["a beat from the future", { relays: [relay({ beatAt: ago(-60) })] }, ["unknown", "relay"]],
  [
    "a relay that started and never beat",
    { relays: [relay({ beatAt: null, startedAt: ago(30) })] },
    ["unknown", "relay"],
  ],
  ["a killed relay beside an older one", { relays: [relay(), killed] }, ["unknown", "relay"]],
  ["a killed relay that was restarted", { relays: [killed, relay({ startedAt: ago(20) })] }, ["ok"]],
  [
    "two killed and one restarted",
    { relays: [killed, { ...killed }, relay({ startedAt: ago(20) })] },
    ["unknown", "relay"],
  ],
  ["a relay killed hours ago, while another serves", { relays: [relay(), relay({ beatAt: ago(7200) })] }, ["ok"]],
  ["a clean stop while another carries on", { relays: [relay(), { ...killed, stoppedAt: ago(60) }] }, ["ok"]],
  ["the last relay, just stopped", { relays: [relay({ stoppedAt: ago(1) })] }, ["unknown"]],
  [
    "the last relay, stopped a while ago",
    { relays: [{ ...killed, stoppedAt: ago(60) }] },
    ["unknown", "account:email/default"],
  ],
  ["no relay ever", { relays: [], accounts: [] }, ["unknown", "relay"]],
  ["a refused login", trouble("login_refused", 0), ["failing", "account:email/default"]],
  ["other trouble, at first", trouble("connection_failed", 59), ["failing"]],
  ["other trouble, after a minute", trouble("connection_failed", 61), ["failing", "account:email/default"]],
  ["a dead letter", { reviews: [review([1])] }, ["failing", "dead:recipient_refused"]],
  ["no watchdog", { watchdogs: [] }, ["unknown"]],
  [
    "no webhook",
    { watchdogs: [{ periodMs: 5000, beatAt: ago(1), fault: { code: "no_webhook", message: "Unset." } }] },
    ["failing"],
  ],
  ["a fresh pause", pause(60), ["failing"]],
  ["a forgotten pause", pause(3700), ["failing", "pause:all"]],
  [
    "a pause of both channels of an account",
    { pauses: [1, 2].map(() => ({ ...pause(3700).pauses[0], account: "default" })) },
    ["failing", "pause:account/default"],
  ],
  ["due messages that do not move", waiting({ movedAt: ago(61) }), ["failing", "stalled:email/default"]],
  ["an old backlog that moves", waiting({ movedAt: ago(5) }), ["ok"]],
  ["a backlog that waits for its rate", waiting({ waitingSince: ago(-30) }), ["ok"]],
  ["a backlog behind a killed relay", { ...waiting(), relays: [killed] }, ["unknown", "relay"]],
  ["a fresh approval", held(60), ["ok"]],
  ["an approval left waiting", held(901), ["failing", "approvals"]],
  ["a few blocks", blocked("rate_gate", 4), ["ok"]],
  ["an agent that keeps hitting the gate", blocked("rate_gate", 5), ["failing", "blocks:bot"]],
  ["an agent that keeps hitting its limit", blocked("daily_limit", 5), ["failing", "blocks:bot"]],
  ["many suppressed recipients", blocked("suppressed", 50), ["ok"]],
  ["a lost API", lostApi(11), ["unknown", "api"]],
  ["an outbox that never had an API", { api: null }, ["ok"]],
  ["a late monitor", monitors(monitor()), ["unknown", "monitor:bot/backup"]],
  ["a monitor that fell late after the API was lost", { ...monitors(monitor()), ...lostApi(40) }, ["unknown", "api"]],
  [
    "a failing monitor",
    monitors(monitor({ agent: null, status: "failing", failingSince: ago(1) })),
    ["failing", "monitor:backup"],
  ],
  ["facts that could not be read", { errors: { monitors: "No." } }, ["unknown", "broken:monitors"]],
  [
    "a check that throws, beside one that works",
    { pauses: null, reviews: [review([1])] },
    ["failing", "dead:recipient_refused", "broken:pauses"],
  ],
])("health and alarms for %s", ([, fields, expected]) => {
  expect(judge(fields)).toEqual(expected);
});

test.for([
  ["550 5.1.1 <ana.rivera@example.com>: unknown", "550 5.1.1 <a***@example.com>: unknown"],
  ["zoë+tag@bücher.example", "z***@bücher.example"],
  ["o'brien@example.com", "o***@example.com"],
  ["error 21211: +12025550103 is not valid", "error 21211: ***0103 is not valid"],
  ["(202) 555-0103 or 202-555-0103", "***0103 or ***0103"],
  ["to +1 (202) 555-0103.", "to ***0103."],
])("recipients are masked in %s", ([text, masked]) => {
  expect(maskRecipients(text)).toBe(masked);
});

test("an echoed subject is cut from any reply", () => {
  expect(quote("421 Slow down. Subject: =?utf-8?Q?Biopsy?=")).toBe("`421 Slow down. Subject: …`");
});

test.for([
  ["mailbox_full", ["retry", "discard"], "retry"],
  ["invalid_draft", ["discard"], "discard"],
  ["opted_out", ["discard"], "discard"],
  ["hard_bounce", ["correct", "discard"], "discard"],
])("for %s, an alarm suggests %j and a review %s", ([code, commands, usual]) => {
  const [{ next }] = runChecks(facts({ reviews: [review([1], { code })] }));
  expect([...next.matchAll(/`outbox (\w+)/g)].map(([, command]) => command)).toEqual(commands);
  expect(groupActions({ state: "dead", code })[0]).toBe(usual);
});
