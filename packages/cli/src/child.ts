// The entry point of a service under `outbox up`. It takes only the environment that it is given, never `.env`.
import { describeError, Environment, readDatabaseUrl, type Secret } from "@outbox/core";
import type { Service } from "@outbox/db";
import { createLog } from "./log.ts";
import { runService, serviceTable, stopOn } from "./services.ts";
import type { ChildReport } from "./up/supervised.ts";

const [name, home, mode] = process.argv.slice(2) as [Service, string, "sandbox" | "real"];
const sandbox = mode === "sandbox";
const env = new Environment(process.env);
const log = await createLog(env, name, sandbox);
const tell = (report: ChildReport): Promise<unknown> =>
  new Promise((resolve) => (process.connected ? process.send?.(report, resolve) : resolve(undefined)));

// The terminal signals the whole group, but `up` stops the services in order. If `up` is killed, they follow it.
for (const signal of ["SIGINT", "SIGHUP"]) process.on(signal, () => {});
const stopping = stopOn("SIGTERM", "disconnect");
if (!process.connected) process.exit(0);

try {
  const options = { databaseUrl: readDatabaseUrl(env) as Secret, sandbox, log };
  await runService(serviceTable[name].configure(env, sandbox, home), options, stopping, (url) =>
    tell({ ready: true, url }),
  );
  process.exit(0);
} catch (error) {
  await tell({ error: describeError(error) });
  process.exit(1);
}
