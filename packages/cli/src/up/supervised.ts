import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { type Log, SetupError, type Variables } from "@outbox/core";

export type ChildReport = { ready: true; url?: string } | { error: string };

// In the bundle, every chunk lies beside the entry points.
const childEntry = fileURLToPath(new URL("./child.js", import.meta.url));
/** A child that lived this long was healthy, and its next restart is prompt again. */
const healthyMs = 30_000;

/** One service in a process of its own, restarted with backoff once it has started successfully. */
export class Supervised {
  /** Gives the service's URL if it has one. Rejects if its first start fails, which a restart would not mend. */
  readonly ready: Promise<string | undefined>;
  #child?: ChildProcess;
  #restart?: NodeJS.Timeout;
  #stopping = false;

  constructor(name: string, args: string[], variables: Variables, log: Log) {
    let everReady = false;
    let crashes = 0;
    let env = variables;
    this.ready = new Promise((resolve, reject) => {
      const start = (): void => {
        const startedAt = performance.now();
        let error: string | undefined;
        const child = fork(childEntry, [name, ...args], { env, stdio: ["ignore", "inherit", "inherit", "ipc"] });
        this.#child = child;
        child.on("message", (report: ChildReport) => {
          if ("error" in report) {
            error = report.error;
            return;
          }
          everReady = true;
          // Clients must find a restarted API where it was, even if its port was left to the system.
          if (report.url) env = { ...variables, OUTBOX_PORT: new URL(report.url).port || "80" };
          resolve(report.url);
        });
        child.on("error", (cause) => {
          error = cause.message;
        });
        child.once("close", (code, signal) => {
          this.#child = undefined;
          if (this.#stopping) return;
          const reason = error ?? `It ended with ${signal ?? `exit code ${code}`}.`;
          if (!everReady) return reject(new SetupError(`The ${name} did not start. ${reason}`));
          crashes = performance.now() - startedAt > healthyMs ? 0 : crashes + 1;
          const delayMs = Math.min(250 * 2 ** crashes, 30_000);
          log.error({ reason, delayMs }, `the ${name} stopped; restarting it`);
          this.#restart = setTimeout(start, delayMs);
        });
      };
      start();
    });
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    clearTimeout(this.#restart);
    const child = this.#child;
    if (!child) return;
    const closed = once(child, "close");
    child.kill("SIGTERM");
    await closed;
  }
}
