import type { Service } from "@outbox/db";
import { Argument, type Command } from "commander";
import { exit } from "../exit.ts";
import { print } from "../output/print.ts";
import { define, run } from "./define.ts";

export function addHealthcheckCommand(program: Command): void {
  define(program, "healthcheck", "For containers: exits 1 unless this host's service is at work", "healthcheck relay")
    .helpGroup("Run:")
    .addArgument(new Argument("<service>").choices(["api", "relay", "watchdog"]))
    .action(
      run(async (context, service: Service) => {
        const { status, title, found } = await (await import("../liveness.ts")).checkLiveness(context, service);
        print(context, { service, health: status, title, found }, () => [`${title}.`, ...(found ? [found] : [])]);
        return status === "ok" ? exit.done : exit.failed;
      }),
    );
}
