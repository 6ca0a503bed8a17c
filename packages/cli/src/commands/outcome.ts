import type { Outbox, OutboxUnreachable } from "@outbox/client";
import { describeError, type Message } from "@outbox/core";
import type { Context } from "../context.ts";
import { exit, reportError } from "../exit.ts";
import { printError } from "../output/print.ts";

export async function awaitOutcome(outbox: Outbox, queued: Message, ms: number): Promise<Message> {
  try {
    const { history, text, html, ...message } = await outbox.wait(queued.id, ms);
    return { ...message, duplicate: queued.duplicate };
  } catch (error) {
    // It is queued all the same, and a failure here must not read as a reason to send it again.
    printError(describeError(error));
    return queued;
  }
}

export function reportUnqueued(context: Context, error: OutboxUnreachable): number {
  reportError(context.json, error);
  return error.arrived === "no" ? exit.failed : exit.notKnownSent;
}
