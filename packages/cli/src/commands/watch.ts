import type { FullStatus } from "@outbox/core";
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
        const [status, { statusLines }] = await Promise.all([
          apiClient(context, "operator").request<FullStatus>({ method: "GET", path: "/v1/status" }),
          import("../output/status.ts"),
        ]);
        print(context, status, () => statusLines(status, all));
        return status.health === "ok" ? exit.done : exit.failed;
      }),
    );
  addIncidentCommands(program);
  addMonitorCommands(program);
}
