import { Environment } from "@outbox/core";
import type { Service } from "@outbox/db";
import type { Command } from "commander";
import type { Context } from "../context.ts";
import { print } from "../output/print.ts";
import { define, run } from "./define.ts";

const descriptions: Record<Service, string> = {
  api: "Run the HTTP API alone",
  relay: "Run a relay alone: it holds the credentials and sends",
  watchdog: "Run the watchdog alone: it alarms in Discord",
};

export function addRunCommands(program: Command): void {
  program.commandsGroup("Run:");
  define(
    program,
    "up",
    "Run the API, a relay and the watchdog, and without DATABASE_URL a database",
    "up --sandbox --demo",
  )
    .option("--demo", "with --sandbox: send a few messages and show what happens")
    .action(
      run(async (context, { demo = false }: { demo?: boolean }) => (await import("../up/up.ts")).up(context, demo)),
    );

  for (const service of ["api", "relay", "watchdog"] as const) {
    define(program, service, descriptions[service], service).action(run((context) => runAlone(context, service)));
  }

  define(program, "migrate", "Create or upgrade the schema and roles, with the owner's login", "migrate").action(
    run(async (context) => {
      const [{ findDatabase }, { migrate, schemaVersion }] = await Promise.all([
        import("../database.ts"),
        import("@outbox/db"),
      ]);
      const { url, release } = await findDatabase(context);
      const applied = await migrate(url, context.sandbox).finally(release);
      print(context, { version: schemaVersion, applied }, () => [
        ...applied.map((name) => `Applied ${name}`),
        `The schema is at version ${schemaVersion}.`,
      ]);
    }),
  );
}

async function runAlone(context: Context, service: Service): Promise<void> {
  const [{ runService, serviceTable, stopOn }, { findDatabase }, { createLog }] = await Promise.all([
    import("../services.ts"),
    import("../database.ts"),
    import("../log.ts"),
  ]);
  const { sandbox, home } = context;
  const stopping = stopOn("SIGINT", "SIGTERM", "SIGHUP");
  const standIns = sandbox ? await (await import("../stand-ins.ts")).startStandIns(context.variables) : undefined;
  const env = new Environment(standIns?.variables ?? context.variables);
  const start = serviceTable[service].configure(env, sandbox, home);
  const log = await createLog(env, service, sandbox);
  const database = await findDatabase(context);
  try {
    await runService(start, { databaseUrl: database.url, sandbox, log }, stopping, (url) =>
      print(context, { ready: true, url, sandbox }, () => []),
    );
  } finally {
    await database.release();
  }
}
