import { OutboxUnreachable } from "@outbox/client";
import type { Command } from "commander";
import { apiClient } from "../api-client.ts";
import { exit } from "../exit.ts";
import { print } from "../output/print.ts";
import { define, run } from "./define.ts";
import { addIncidentCommands } from "./incidents.ts";
import { addMonitorCommands } from "./monitors.ts";

export function addWatchCommands(program: Command): void {
  program.commandsGroup("Watch (with an operator's OUTBOX_TOKEN):");
  define(program, "status", "The morning check; exits 1 unless all is known to be fine", "status")
    .option("--all", "every check in full, however long that is")
    .action(
      run(async (context, { all = false }: { all?: boolean }) => {
        const [answer, { outageStatus, statusLines }] = await Promise.all([
          apiClient(context, "operator").status().catch(keepOutage),
          import("../output/status.ts"),
        ]);
        const status = answer instanceof OutboxUnreachable ? outageStatus(answer) : answer;
        print(context, status, () => statusLines(status, all));
        return status.health === "ok" ? exit.done : exit.failed;
      }),
    );
  addIncidentCommands(program);
  addMonitorCommands(program);
}

/** To any other command an outage is an error. To this one it is the answer. */
function keepOutage(error: unknown): OutboxUnreachable {
  if (error instanceof OutboxUnreachable) return error;
  throw error;
}
