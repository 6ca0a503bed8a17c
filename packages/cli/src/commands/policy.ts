import type { PauseScope } from "@outbox/core";
import { type Command, Option } from "commander";
import { apiClient } from "../api-client.ts";
import { print } from "../output/print.ts";
import { define, run } from "./define.ts";
import { addForgetCommand } from "./forget.ts";
import { addGateCommands } from "./gate.ts";
import { addSuppressCommands } from "./suppress.ts";

export function addPolicyCommands(program: Command): void {
  addPauseCommand(program, "pause", "Stop all that is not yet handed over; drafts keep queueing").option(
    "--note <text>",
    "why",
  );
  addPauseCommand(program, "resume", "Lift a pause, and probe resting accounts at once");
  addSuppressCommands(
    define(program, "suppress", "Stop all messages to an address or number", "suppress ana@example.com"),
  );
  addForgetCommand(program);
  addGateCommands(
    define(
      program,
      "gate",
      "See or change how often one person may be written to",
      "gate set report --limit 3 --per 24h",
    ),
  );
}

function addPauseCommand(program: Command, action: "pause" | "resume", description: string): Command {
  return define(program, action, description, `${action} --agent support-bot`)
    .addOption(new Option("--account <name>", "only this account").conflicts("agent"))
    .option("--agent <name>", "only this agent")
    .action(
      run(async (context, scope: PauseScope) => {
        const answer = await apiClient(context, "operator").setPaused(action === "pause", scope);
        const what = scope.account ? `account ${scope.account}` : scope.agent ? `agent ${scope.agent}` : "all sending";
        print(context, answer, () => [
          action === "pause" ? `Paused ${what}.` : `Lifted any pause on ${what}. For others, see: outbox status`,
        ]);
      }),
    );
}
