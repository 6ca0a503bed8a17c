import type { Monitor, MonitorDetail, MonitorRequest } from "@outbox/core/monitors";
import type { Command } from "commander";
import { apiClient } from "../api-client.ts";
import { print } from "../output/print.ts";
import { define, run } from "./define.ts";

export function addMonitorCommands(program: Command): void {
  const example = 'monitor add backup --cron "0 4 * * *" --tz America/New_York';
  const monitor = define(program, "monitor", "Watch your own jobs; an agent's token works too", example);

  define(monitor, "add <slug>", "Add a monitor, or change its schedule", example)
    .option("--every <duration>", "the job's period")
    .option("--cron <expression>", "or its crontab times")
    .option("--tz <zone>", "the time zone of --cron")
    .option(
      "--grace <duration>",
      "how late it may report, and how long a run may take (default: one period; for --cron at most 1h)",
    )
    .option("--agent <name>", "as an operator: add it for this agent")
    .action(
      run(async (context, slug: string, options: Omit<MonitorRequest, "slug">) => {
        const added = await apiClient(context, options.agent ? "operator" : "agent").request<
          Monitor & { pingUrl: string }
        >({
          method: "POST",
          path: "/v1/monitors",
          body: { slug, ...options },
        });
        const { monitorLines } = await import("../output/watch.ts");
        const key = added.agent ? `agent ${added.agent}'s` : "any agent's";
        print(context, added, () => [
          ...monitorLines([added]),
          "",
          added.pingUrl.includes("/PING_KEY/")
            ? `When the job succeeds, with ${key} ping key:`
            : "When the job succeeds:",
          `  curl -fsS -m 10 --retry 5 ${added.pingUrl}`,
        ]);
      }),
    );

  define(monitor, "list", "List monitors, those in trouble first", "monitor list").action(
    run(async (context) => {
      const outbox = apiClient(context, "operator");
      const { monitors } = await outbox.request<{ monitors: Monitor[] }>({ method: "GET", path: "/v1/monitors" });
      const { monitorLines } = await import("../output/watch.ts");
      const none = `There are no monitors. To add one: outbox ${example}`;
      print(context, { monitors }, () => (monitors.length > 0 ? monitorLines(monitors) : [none]));
    }),
  );

  define(monitor, "show <name>", "Show a monitor and its latest pings", "monitor show support-bot/backup").action(
    run(async (context, name: string) => {
      const detail = await apiClient(context, "operator").request<MonitorDetail>({ method: "GET", ...locate(name) });
      const { monitorDetailLines } = await import("../output/watch.ts");
      print(context, detail, () => monitorDetailLines(detail));
    }),
  );

  define(monitor, "remove <name>", "Stop watching a job", "monitor remove support-bot/backup").action(
    run(async (context, name: string) => {
      const removed = await apiClient(context, "operator").request<Monitor>({ method: "DELETE", ...locate(name) });
      print(context, removed, () => [`Removed monitor ${name}.`]);
    }),
  );
}

/** A name is `SLUG` or `AGENT/SLUG`. */
function locate(name: string): { path: string; query: { agent?: string } } {
  const slash = name.indexOf("/");
  return {
    path: `/v1/monitors/${encodeURIComponent(name.slice(slash + 1))}`,
    query: { agent: slash > 0 ? name.slice(0, slash) : undefined },
  };
}
