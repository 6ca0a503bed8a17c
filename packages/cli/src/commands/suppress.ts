import type { Suppression } from "@outbox/core";
import type { Command } from "commander";
import { apiClient } from "../api-client.ts";
import { dim, print, shortTime, table } from "../output/print.ts";
import { define, run, wholeNumber } from "./define.ts";

const path = "/v1/suppressions";

export function addSuppressCommands(parent: Command): void {
  define(
    parent,
    "add <address...>",
    "Suppress them, also in what is waiting (the default)",
    "suppress add ana@example.com",
    { isDefault: true },
  )
    .option("--note <text>", "why")
    .action(
      run(async (context, addresses: string[], { note }: { note?: string }) => {
        const body = { addresses, note };
        const answer = await apiClient(context, "operator").request<{ suppressed: string[] }>({
          method: "POST",
          path,
          body,
        });
        print(context, answer, () => [`Suppressed ${answer.suppressed.join(", ")}.`]);
      }),
    );
  define(parent, "remove <address>", "Lift a suppression", "suppress remove ana@example.com").action(
    run(async (context, address: string) => {
      const answer = await apiClient(context, "operator").request<{ lifted: string }>({
        method: "DELETE",
        path: `${path}/${encodeURIComponent(address)}`,
      });
      print(context, answer, () => [`${answer.lifted} may be written to again. What was blocked stays blocked.`]);
    }),
  );
  define(parent, "list [search]", "List who is suppressed, newest first", "suppress list example.com")
    .option("--limit <count>", "at most this many", wholeNumber, 200)
    .action(
      run(async (context, search: string | undefined, { limit }: { limit: number }) => {
        const query = { search, limit };
        const answer = await apiClient(context, "operator").request<{ suppressions: Suppression[] }>({
          method: "GET",
          path,
          query,
        });
        const rows = answer.suppressions.map(({ address, since, actor, reason }) => [
          address ?? "(forgotten)",
          shortTime(since),
          actor,
          reason.message,
        ]);
        print(context, answer, () => [
          ...(rows.length > 0 ? table([["ADDRESS", "SINCE", "BY", "WHY"].map(dim), ...rows]) : ["Nobody."]),
          ...(rows.length === limit ? [dim("There may be more. Raise --limit.")] : []),
        ]);
      }),
    );
}
