import type { Command } from "commander";
import { apiClient } from "../api-client.ts";
import { exit } from "../exit.ts";
import { print } from "../output/print.ts";
import { statusLines } from "../output/status.ts";
import { define, run } from "./define.ts";

export function addWatchCommands(program: Command): void {
  program.commandsGroup("Watch (with an operator's OUTBOX_TOKEN):");
  define(program, "status", "Check the whole system; exits 1 unless all is known to be fine", "status").action(
    run(async (context) => {
      const status = await apiClient(context, "operator").status();
      print(context, status, () => statusLines(status));
      return status.health === "ok" ? exit.done : exit.failed;
    }),
  );
}
