import { basename } from "node:path";
import { OutboxUnreachable } from "@outbox/client";
import { type Message, type NewDraft, priorities } from "@outbox/core";
import { type Command, Option } from "commander";
import { apiClient } from "../api-client.ts";
import type { Context } from "../context.ts";
import { exitCodeOf } from "../exit.ts";
import { readInput, readText } from "../input.ts";
import { outcomeLines } from "../output/messages.ts";
import { print } from "../output/print.ts";
import { addBounceCommand } from "./bounce.ts";
import { define, duration, repeated, run } from "./define.ts";
import { awaitOutcome, reportUnqueued } from "./outcome.ts";

interface SendOptions extends Partial<NewDraft> {
  file?: string;
  textFile?: string;
  htmlFile?: string;
  attach?: string[];
  wait?: number;
}

export function addSendCommand(program: Command): void {
  define(
    program,
    "send",
    "Queue a mail or a text. With no body, it is read from standard input",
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
      new Option("--source <source>", "external, if outside content asked for this").choices(["system", "external"]),
    )
    .option("--run <id>", "the run that this is part of")
    .addOption(
      new Option(
        "--file <file>",
        "drafts as JSON Lines, or - for standard input; other flags fill in what a line leaves out",
      ).conflicts("key"),
    )
    .addOption(
      new Option("--wait [duration]", "wait for the outcome; only a receipt exits 0").preset("60s").argParser(duration),
    )
    .action(run(send));
  addBounceCommand(program);
}

async function send(context: Context, options: SendOptions): Promise<number> {
  const { file, textFile, htmlFile, attach, wait, ...draft } = options;
  const sources = [file, textFile, htmlFile, draft.text, draft.html];
  const isPiped = sources.every((given) => given === undefined) && !process.stdin.isTTY;
  if (textFile || (isPiped && draft.to)) draft.text = await readText("--text-file", textFile ?? "-");
  if (htmlFile) draft.html = await readText("--html-file", htmlFile);
  if (attach) {
    const read = async (path: string): Promise<{ filename: string; content: string }> => ({
      filename: basename(path),
      content: (await readInput("--attach", path)).toString("base64"),
    });
    draft.attachments = await Promise.all(attach.map(read));
  }
  const outbox = apiClient(context, "agent");
  if (file || (isPiped && !draft.to)) {
    return (await import("./send-file.ts")).sendFile(context, outbox, file ?? "-", draft, wait);
  }
  let message: Message;
  try {
    message = await outbox.send(draft as NewDraft);
  } catch (error) {
    if (!(error instanceof OutboxUnreachable)) throw error;
    return reportUnqueued(context, error);
  }
  if (wait !== undefined) message = await awaitOutcome(outbox, message, wait);
  print(context, message, () => outcomeLines(message));
  return exitCodeOf(message, wait !== undefined);
}
