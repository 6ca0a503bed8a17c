import { type Incident, type IncidentAction, Refusal } from "@outbox/core";
import type { Command } from "commander";
import { apiClient } from "../api-client.ts";
import type { Context } from "../context.ts";
import { exit, reportError } from "../exit.ts";
import { print } from "../output/print.ts";
import { define, run } from "./define.ts";

const sampleId = "3fa9c2d14b";

export function addIncidentCommands(program: Command): void {
  const incident = define(program, "incident", "List, acknowledge and silence incidents", `incident ack ${sampleId}`);
  define(incident, "list", "List what is open", "incident list --resolved 10")
    .option("--resolved <count>", "and this many of the latest that are over")
    .action(
      run(async (context, query: { resolved?: string }) => {
        const incidents = await list(context, query);
        const { incidentLines } = await import("../output/watch.ts");
        print(context, { incidents }, () =>
          incidents.length > 0 ? incidentLines(incidents) : ["No incident is open."],
        );
      }),
    );
  addAction(incident, "ack", "acknowledge", "Stop the reminders; anything new still alarms", "")
    .alias("acknowledge")
    .option("--note <text>", "for the other operators");
  addAction(incident, "silence", "silence", "Hold back all alarms about the same thing for a time", " --for 2h")
    .requiredOption("--for <duration>", "how long, up to 30d")
    .option("--note <text>", "for the other operators");
  addAction(incident, "unmute", "unmute", "Take back an acknowledgement and a silence", "");
}

function addAction(
  parent: Command,
  name: string,
  action: IncidentAction,
  description: string,
  sample: string,
): Command {
  return define(parent, `${name} [id...]`, description, `incident ${name} ${sampleId}${sample}`)
    .option("--all", "every incident that is open now")
    .action(
      run(async (context, named: string[], { all = false, ...body }: { all?: boolean }) => {
        if (all === named.length > 0) {
          throw new Refusal("invalid", "Give either ids or --all.", { fix: "See the ids: outbox incident list" });
        }
        const outbox = apiClient(context, "operator");
        const changed: Incident[] = [];
        let exitCode: number = exit.done;
        for (const id of all ? (await list(context, {})).map((open) => open.id) : named) {
          const path = `/v1/incidents/${encodeURIComponent(id)}/${action}`;
          try {
            changed.push(await outbox.request({ method: "POST", path, body }));
          } catch (error) {
            exitCode = reportError(context.json, error);
          }
        }
        const { incidentLines } = await import("../output/watch.ts");
        if (changed.length > 0) print(context, { incidents: changed }, () => incidentLines(changed));
        else if (exitCode === exit.done) print(context, { incidents: [] }, () => ["No incident is open."]);
        return exitCode;
      }),
    );
}

async function list(context: Context, query: object): Promise<Incident[]> {
  const outbox = apiClient(context, "operator");
  return (await outbox.request<{ incidents: Incident[] }>({ method: "GET", path: "/v1/incidents", query })).incidents;
}
