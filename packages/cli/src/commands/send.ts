import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import { type Outbox, OutboxUnreachable } from "@outbox/client";
import { describeError, type Message, priorities, Refusal } from "@outbox/core";
import { type Command, Option } from "commander";
import { apiClient } from "../api-client.ts";
import type { Context } from "../context.ts";
import { exit, reportError } from "../exit.ts";
import { outcomeLines } from "../output/messages.ts";
import { print, printError } from "../output/print.ts";
import { define, duration, repeated, run } from "./define.ts";

interface SendOptions {
  textFile?: string;
  htmlFile?: string;
  attach?: string[];
  wait?: number;
  [draftField: string]: unknown;
}

const mostFileBytes = 10 * 2 ** 20;

export function addSendCommand(program: Command): void {
  define(
    program,
    "send",
    "Queue a mail or a text",
    'send --to ana@example.com --subject Refund --text "It is on its way." --wait',
  )
    .option("--to <recipient>", "an address or a number with its country code; may be repeated", repeated)
    .option("--cc <address>", "may be repeated", repeated)
    .option("--bcc <address>", "may be repeated", repeated)
    .option("--reply-to <address>", "may be repeated", repeated)
    .option("--subject <text>", "of a mail")
    .addOption(new Option("--text <text>", "the body").conflicts("textFile"))
    .option("--text-file <file>", "read the body from a UTF-8 file, or from standard input with -")
    .addOption(new Option("--html <html>", "an HTML body").conflicts("htmlFile"))
    .option("--html-file <file>", "read the HTML body from a UTF-8 file")
    .option("--attach <file>", "may be repeated", repeated)
    .option("--in-reply-to <message-id>", "the Message-ID of the mail that this answers")
    .option("--key <key>", "idempotency key: the same key never sends twice")
    .option("--kind <kind>", "what sort of message it is")
    .option("--account <name>", "the account to send from")
    .addOption(new Option("--priority <priority>", "higher goes first").choices(priorities))
    .option("--send-at <time>", "ISO 8601, with a zone")
    .option("--expires-at <time>", "ISO 8601, with a zone")
    .option("--hold", "wait for an operator's approval")
    .addOption(
      new Option("--wait [duration]", "wait for the outcome; only a receipt exits 0").preset("60s").argParser(duration),
    )
    .action(run(send));
}

async function send(context: Context, { textFile, htmlFile, attach, wait, ...draft }: SendOptions): Promise<number> {
  if (textFile) draft.text = await readText("--text-file", textFile);
  if (htmlFile) draft.html = await readText("--html-file", htmlFile);
  if (attach) {
    const read = async (path: string): Promise<object> => ({
      filename: basename(path),
      content: (await readInput("--attach", path)).toString("base64"),
    });
    draft.attachments = await Promise.all(attach.map(read));
  }
  const outbox = apiClient(context, "agent");
  let message: Message;
  try {
    message = await outbox.send(draft);
  } catch (error) {
    if (!(error instanceof OutboxUnreachable)) throw error;
    reportError(context.json, error);
    printError(
      error.arrived === "no" ? "Nothing was queued." : "It may have been queued. Repeating this same command is safe.",
    );
    return error.arrived === "no" ? exit.failed : exit.notKnownSent;
  }
  if (wait !== undefined) message = await awaitOutcome(outbox, message, wait);
  print(context, message, () => outcomeLines(message));
  return exitCodeOf(message, wait !== undefined);
}

async function awaitOutcome(outbox: Outbox, queued: Message, ms: number): Promise<Message> {
  try {
    const { history, text, html, ...message } = await outbox.wait(queued.id, ms);
    return { ...message, duplicate: queued.duplicate };
  } catch (error) {
    // It is queued all the same, and a failure here must not read as a reason to send it again.
    printError(describeError(error));
    return queued;
  }
}

export function exitCodeOf({ state }: Message, waited: boolean): number {
  if (state === "sent" || state === "delivered") return exit.done;
  if (state === "blocked") return exit.refused;
  if (state === "dead" || state === "bounced" || state === "cancelled") return exit.failed;
  return waited || state === "unconfirmed" ? exit.notKnownSent : exit.done;
}

async function readInput(field: string, path: string): Promise<Buffer> {
  try {
    if (path === "-") return await buffer(process.stdin);
    if ((await stat(path)).size <= mostFileBytes) return await readFile(path);
  } catch (error) {
    throw new Refusal("invalid", `${field}: ${describeError(error)}`, { field, fix: "Check the path." });
  }
  throw new Refusal("too_large", `${field}: ${path} is over 10 MB.`, { field, fix: "Send a link to it instead." });
}

async function readText(field: string, path: string): Promise<string> {
  const bytes = await readInput(field, path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal("invalid", `${field}: ${path} is not UTF-8 text.`, { field, fix: "Save it as UTF-8." });
  }
}
