import { Environment } from "@outbox/core";
import type { Service } from "@outbox/db";
import { type Command, Option } from "commander";
import type { Context } from "../context.ts";
import { exit } from "../exit.ts";
import { print } from "../output/print.ts";
import { addBackupCommands } from "./backup.ts";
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

  for (const service of ["api", "relay"] as const) {
    define(program, service, descriptions[service], service).action(run((context) => runAlone(context, service)));
  }
  define(program, "watchdog", descriptions.watchdog, "watchdog --test")
    .addOption(new Option("--test", "post a test alarm, and exit").conflicts("once"))
    .option("--once", "do a single pass, for cron; exits 1 if an incident is open or alarms reach nobody")
    .action(
      run((context, { test, once }: { test?: boolean; once?: boolean }) =>
        test ? testAlarm(context) : once ? singlePass(context) : runAlone(context, "watchdog"),
      ),
    );

  define(program, "migrate", "Create or upgrade the schema and roles, with the owner's login", "migrate").action(
    run(async (context) => {
      const [{ upgrade, withDatabaseUrl }, { schemaVersion }] = await Promise.all([
        import("../database.ts"),
        import("@outbox/db"),
      ]);
      const applied = await withDatabaseUrl(context, (url) => upgrade(context, url));
      print(context, { version: schemaVersion, applied }, () => [
        ...applied.map((name) => `Applied ${name}`),
        `The schema is at version ${schemaVersion}.`,
      ]);
    }),
  );
  addBackupCommands(program);
}

async function runAlone(context: Context, service: Service): Promise<void> {
  const [{ runService, serviceTable, stopOn }, { findDatabase }, { createLog }] = await Promise.all([
    import("../services.ts"),
    import("../database.ts"),
    import("../log.ts"),
  ]);
  const { sandbox, home } = context;
  const stopping = stopOn("SIGINT", "SIGTERM", "SIGHUP");
  const env = await serviceEnvironment(context);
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

async function testAlarm(context: Context): Promise<void> {
  const [{ postTestAlarm }, { readWatchdogSettings }] = await Promise.all([
    import("@outbox/watchdog"),
    import("@outbox/core/settings"),
  ]);
  await postTestAlarm(readWatchdogSettings(await serviceEnvironment(context)), context.sandbox);
  print(context, { posted: true }, () => [
    `${context.sandbox ? "The sandbox's Discord" : "Discord"} took the test alarm.`,
  ]);
}

async function singlePass(context: Context): Promise<number> {
  const [{ watchOnce }, { readWatchdogSettings }, { watchdogStatePath }, { findDatabase }, { createLog }] =
    await Promise.all([
      import("@outbox/watchdog"),
      import("@outbox/core/settings"),
      import("../services.ts"),
      import("../database.ts"),
      import("../log.ts"),
    ]);
  const { sandbox, home } = context;
  const env = await serviceEnvironment(context);
  const settings = readWatchdogSettings(env, true);
  const log = await createLog(env, "watchdog", sandbox);
  const { url, release } = await findDatabase(context);
  const outcome = await watchOnce(settings, { databaseUrl: url, sandbox, log }, watchdogStatePath(home)).finally(
    release,
  );
  // Silent when all is well, since cron mails whatever is printed.
  const findings = [...outcome.incidents, ...(outcome.fault ? [outcome.fault.message] : [])];
  print(context, outcome, () => findings);
  return findings.length > 0 ? exit.failed : exit.done;
}

async function serviceEnvironment({ sandbox, variables }: Context): Promise<Environment> {
  if (!sandbox) return new Environment(variables);
  const { startStandIns } = await import("../stand-ins.ts");
  return new Environment((await startStandIns(variables)).variables);
}
