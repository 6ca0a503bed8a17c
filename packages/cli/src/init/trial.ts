import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type Draft, type Message, movingStates, Refusal, type Secret } from "@outbox/core";
import { parseDraft } from "@outbox/core/draft";
import { readRelaySettings } from "@outbox/core/settings";
import { admit, getMessage, type Sql, systemAgentId, toSubmission } from "@outbox/db";
import { hasWaitingMessages, returnGateSlot } from "@outbox/db/setup";
import { startRelay } from "@outbox/relay";
import type { Context } from "../context.ts";

const quiet = { debug() {}, info() {}, warn() {}, error() {} };

export function trialDraft(to: string): Draft {
  const text = "This is a test from Agent Outbox. Your account can send.";
  return parseDraft({
    to,
    text,
    key: `init:${randomUUID()}`,
    ...(to.includes("@") && { subject: "Agent Outbox: a test" }),
  });
}

/** Sends through a relay of its own, so the test takes the path of every later message and leaves a receipt. */
export async function sendTrials({ env }: Context, sql: Sql, url: Secret, drafts: Draft[]): Promise<Message[]> {
  if (await hasWaitingMessages(sql)) {
    throw new Refusal("wrong_state", "No test was sent: other messages wait, and a relay would send them too.", {
      fix: "Test it with outbox send, while outbox up runs.",
    });
  }
  const settings = readRelaySettings(env);
  const relay = await startRelay(settings, { databaseUrl: url, sandbox: false, log: quiet });
  try {
    const deadline = performance.now() + settings.timeoutMs + 5000;
    const answers = await admit(
      sql,
      drafts.map((draft) => toSubmission(systemAgentId, draft)),
    );
    return await Promise.all(
      answers.map(async (answer) => {
        if (answer instanceof Refusal) throw answer;
        let message: Message = answer;
        // A reason on a message that still moves is a deferral or a rest, which may take long.
        while (movingStates.includes(message.state) && !message.reason && performance.now() < deadline) {
          await sleep(50);
          message = await getMessage(sql, { role: "operator", id: 0, name: "init" }, answer.id);
        }
        for (const { address } of message.recipients) await returnGateSlot(sql, message.id, address);
        return message;
      }),
    );
  } finally {
    await relay.stop();
  }
}
