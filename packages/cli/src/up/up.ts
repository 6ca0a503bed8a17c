import { setTimeout as sleep } from "node:timers/promises";
import { describeError, Environment, type Secret, SetupError, type Variables } from "@outbox/core";
import { type Service, services } from "@outbox/db";
import { type Context, pick } from "../context.ts";
import { clusterFolder, findDatabase } from "../database.ts";
import { readHomeFile, writeHomeFile } from "../home.ts";
import { createLog } from "../log.ts";
import { print } from "../output/print.ts";
import { aborted, onceDatabaseAnswers, serviceTable, stopOn } from "../services.ts";
import { welcomeLink } from "../sign-in.ts";
import { captureForConsole } from "./capture.ts";
import { keepCluster } from "./keep-cluster.ts";
import { provision, withoutLogin } from "./provision.ts";
import { Supervised } from "./supervised.ts";
import { welcome } from "./welcome.ts";

/** What Node and the database drivers need from the machine. None of it is secret. */
const systemVariables =
  /^(PATH|HOME|TMPDIR|TZ|LANG|LC_\w+|TERM|(NO|FORCE)_COLOR|NODE_(OPTIONS|EXTRA_CA_CERTS)|SSL_CERT_\w+|PG(HOST|PORT|SSL(MODE|ROOTCERT)))$/;

/** If the relay or the API takes longer to start, that is for the watchdog to tell. */
const patienceWithStartMs = 20_000;

/** Runs the three services as separate processes, each with only its own secrets and database role, until a signal. */
export async function up(context: Context, demo: boolean): Promise<void> {
  const { sandbox, home } = context;
  if (demo && !sandbox) throw new SetupError("--demo sends messages, so it runs only with --sandbox.");
  const stopping = stopOn("SIGINT", "SIGTERM", "SIGHUP");
  const undo: (() => Promise<void>)[] = [];
  try {
    const standIns = sandbox ? await (await import("../stand-ins.ts")).startStandIns(context.variables) : undefined;
    if (standIns) undo.push(standIns.close);
    // The demo tells its own story, which routine log lines would drown.
    const variables: Variables = {
      ...(demo && { OUTBOX_LOG_LEVEL: "error" }),
      ...(standIns?.variables ?? context.variables),
    };
    const env = new Environment(variables);
    for (const service of services) serviceTable[service].configure(env, sandbox, home);
    const log = await createLog(env, "up", sandbox);
    await refuseSecondUp(home);

    const database = await findDatabase(context);
    if (standIns) captureForConsole(standIns, home, log);
    if (database.cluster) undo.push(keepCluster(database.cluster, clusterFolder(home), log));

    const supervise = (service: Service, login: Secret): Supervised => {
      const own = {
        ...pick(process.env, systemVariables),
        ...pick(variables, /^(OUTBOX_(LOG_\w+|PUBLIC_URL)|OPERATOR_EMAIL)$/),
        ...pick(variables, serviceTable[service].reads),
        DATABASE_URL: login.reveal(),
      };
      const child = new Supervised(service, [home, sandbox ? "sandbox" : "real"], own, log);
      undo.push(() => child.stop());
      return child;
    };
    // No login can be made while the database is away, and a watchdog needs none to say so.
    let sentry: Supervised | undefined;
    const postSentry = (): void => {
      sentry = supervise("watchdog", withoutLogin(database.url));
      sentry.ready.catch((error) => log.error({ error: describeError(error) }, "nothing is watching"));
    };
    const logins = await onceDatabaseAnswers(() => provision(context, database.url), stopping, log, postSentry);
    await sentry?.stop();
    if (!logins) return;

    const start = (service: Service): Promise<string | undefined> =>
      stopping.aborted
        ? aborted(stopping)
        : Promise.race([supervise(service, logins[service]).ready, aborted(stopping)]);
    const workers = Promise.all([start("relay"), start("api")]);
    await Promise.race([workers, sleep(patienceWithStartMs, undefined, { ref: false })]);
    // Last to start and first to stop, so that it does not alarm about either.
    const [[, url]] = await Promise.all([workers, start("watchdog")]);
    if (stopping.aborted || !url) return;

    writeHomeFile(home, "up", { pid: process.pid, url });
    const signIn = await welcomeLink(context, database.url, url, log);
    print(context, { ready: true, url, sandbox, home, signIn }, () => welcome(context, url, signIn));
    if (demo && standIns) {
      const { runDemo } = await import("./demo.ts");
      runDemo(context, url, standIns.discord, signIn).catch((error) => {
        if (!stopping.aborted)
          log.error({ error: describeError(error) }, "the demo did not finish; the sandbox is still up");
      });
    }
    await aborted(stopping);
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

/** A second one would share the watchdog's state file, and stop the cluster under the first. */
async function refuseSecondUp(home: string): Promise<void> {
  const last = readHomeFile(home, "up");
  if (!last) return;
  try {
    // A process id alone proves nothing after a reboot.
    process.kill(last.pid, 0);
    await fetch(`${last.url}/healthz`, { signal: AbortSignal.timeout(2000) });
  } catch {
    return;
  }
  throw new SetupError(`This outbox is already up, at ${last.url} (process ${last.pid}).`);
}
