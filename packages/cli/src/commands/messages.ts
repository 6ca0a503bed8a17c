import type { MessageFilter } from "@outbox/core";
import type { Command } from "commander";
import { apiClient } from "../api-client.ts";
import { detailLines, listLines } from "../output/messages.ts";
import { dim, print } from "../output/print.ts";
import { withCriteria } from "./criteria.ts";
import { define, run } from "./define.ts";
import { addActionCommand, addReviewCommands, sampleId } from "./review.ts";
import { addSendCommand } from "./send.ts";
import { addSignInCommand } from "./sign-in.ts";

export function addMessageCommands(program: Command): void {
  addSignInCommand(program);
  program.commandsGroup("Send (with OUTBOX_TOKEN):");
  addSendCommand(program);
  define(program, "show <id>", "Show a message and its history", `show ${sampleId}`).action(
    run(async (context, id: string) => {
      const message = await apiClient(context, "operator").get(id);
      print(context, message, () => detailLines(message));
    }),
  );
  withCriteria(define(program, "list", "List messages, newest first", "list --state dead"))
    .option("--review", "waiting for an operator: dead, bounced or unconfirmed")
    .option("--limit <count>", "at most this many (default: 50)")
    .option("--cursor <cursor>", "continue an earlier list")
    .action(
      run(async (context, filter: MessageFilter) => {
        const page = await apiClient(context, "operator").list(filter);
        const more = page.cursor ? [dim(`There are more. Add: --cursor ${page.cursor}`)] : [];
        print(context, page, () =>
          page.messages.length > 0 ? [...listLines(page.messages), ...more] : ["No messages match."],
        );
      }),
    );
  addActionCommand(program, "cancel", "Stop messages that have not been handed over", sampleId);

  program.commandsGroup("Review (with an operator's OUTBOX_TOKEN):");
  addReviewCommands(program);
}
