import type { Gate } from "@outbox/core";
import type { Command } from "commander";
import { apiClient } from "../api-client.ts";
import type { Context } from "../context.ts";
import { dim, type Line, print, table } from "../output/print.ts";
import { define, run, wholeNumber } from "./define.ts";

export function addGateCommands(parent: Command): void {
  const withFigures = (command: Command): Command =>
    command
      .option("--limit <count>", "how many each recipient may get", wholeNumber)
      .option("--per <duration>", "in this time, such as 22h");

  define(parent, "list", "Show the figures (the default)", "gate list", { isDefault: true }).action(
    run((context) => call(context, "GET", [])),
  );
  withFigures(
    define(
      parent,
      "set <kind>",
      "Declare a kind, or change it. A new one allows 1 in 22h",
      "gate set report --limit 3 --per 24h",
    ),
  )
    .option("--outside-cap", "do not count it towards the overall cap")
    .option("--no-outside-cap", "count it")
    .option("--granted-only", "only for agents that are given it with --kind")
    .option("--no-granted-only", "for every agent")
    .action(run((context, kind: string, figures: object) => call(context, "PUT", ["kinds", kind], figures)));
  define(parent, "remove <kind>", "Count a kind as general again", "gate remove report").action(
    run((context, kind: string) => call(context, "DELETE", ["kinds", kind])),
  );
  withFigures(define(parent, "overall", "Change the cap on all kinds together", "gate overall --limit 10")).action(
    run((context, figures: object) => call(context, "PUT", ["overall"], figures)),
  );
  define(parent, "exempt <address>", "Let any number of messages go to this person", "gate exempt ops@example.com")
    .option("--remove", "end the exemption")
    .action(
      run((context, address: string, { remove }: { remove?: boolean }) =>
        call(context, remove ? "DELETE" : "PUT", ["exempt", address]),
      ),
    );
}

/** Every route of the gate answers with the gate as it now stands. */
async function call(context: Context, method: "GET" | "PUT" | "DELETE", parts: string[], body?: object): Promise<void> {
  const path = ["/v1/gate", ...parts.map(encodeURIComponent)].join("/");
  const gate = await apiClient(context, "operator").request<Gate>({ method, path, body });
  print(context, gate, () => gateLines(gate));
}

function gateLines({ kinds, overall, exempt }: Gate): Line[] {
  const rows = kinds.map(({ name, limit, per, outsideCap, grantedOnly }) => [
    name,
    `${limit} in ${per}`,
    [grantedOnly && "for agents granted it", outsideCap && "outside the overall cap"].filter(Boolean).join("; "),
  ]);
  return [
    ...table([
      ["KIND", "EACH RECIPIENT", "NOTES"].map(dim),
      ...rows,
      ["(overall)", `${overall.limit} in ${overall.per}`],
    ]),
    "",
    `Any other kind counts as general. Exempt: ${exempt.join(", ") || "nobody"}.`,
  ];
}
