import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import {
  describeError,
  type Environment,
  type Log,
  type RunningService,
  readApiSettings,
  type ServiceOptions,
} from "@outbox/core";
import { readRelaySettings, readWatchdogSettings } from "@outbox/core/settings";
import { isUnavailable, type Service } from "@outbox/db";
import pRetry from "p-retry";

export type StartService = (options: ServiceOptions) => Promise<RunningService & { url?: string }>;

interface ServiceDefinition {
  /** The variables that `up` passes on to it. Its secrets reach no other process. */
  reads: RegExp;
  /** Reads the settings, so that a bad one stops everything before anything has started. */
  configure(env: Environment, sandbox: boolean, home: string): StartService;
}

export const serviceTable: Record<Service, ServiceDefinition> = {
  api: {
    reads: /^OUTBOX_(HOST|PORT)$/,
    configure(env, sandbox, home) {
      const settings = { ...readApiSettings(env, sandbox), home };
      return async (options) => (await import("@outbox/api")).startApi(settings, options);
    },
  },
  relay: {
    reads: /^(SMTP|IMAP|TWILIO|RELAY|REDIS)_/,
    configure(env) {
      const settings = readRelaySettings(env);
      return async (options) => {
        // Left alone, V8 sizes its heap by the machine, and a busy relay holds 280 MB of which 30 are in use.
        // A small young generation is swept faster than helper threads can be woken.
        setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=30 --no-parallel-scavenge");
        return (await import("@outbox/relay")).startRelay(settings, options);
      };
    },
  },
  watchdog: {
    reads: /^(DISCORD|WATCHDOG)_/,
    configure(env, _sandbox, home) {
      const settings = readWatchdogSettings(env);
      return async (options) =>
        (await import("@outbox/watchdog")).startWatchdog(settings, options, watchdogStatePath(home));
    },
  },
};

export function watchdogStatePath(home: string): string {
  return join(home, "watchdog.json");
}

/** Runs a service until `stopping` aborts. A database that is away at the start is waited for. */
export async function runService(
  start: StartService,
  options: ServiceOptions,
  stopping: AbortSignal,
  onReady: (url?: string) => void = () => {},
): Promise<void> {
  const service = await onceDatabaseAnswers(() => start(options), stopping, options.log);
  if (!service) return;
  onReady(service.url);
  const failure = await Promise.race([service.failed, aborted(stopping)]);
  await service.stop();
  if (failure) throw failure;
}

/** Repeats `work` while the database is away, and calls `onAway` the first time. Gives nothing if `stopping` aborts. */
export function onceDatabaseAnswers<Result>(
  work: () => Promise<Result>,
  stopping: AbortSignal,
  log: Log,
  onAway: () => void = () => {},
): Promise<Result | undefined> {
  // Not p-retry's `signal`, which would discard a service that started just as it aborted.
  return pRetry(() => (stopping.aborted ? undefined : work()), {
    retries: Number.POSITIVE_INFINITY,
    minTimeout: 200,
    maxTimeout: 1000,
    shouldRetry: ({ error, attemptNumber }) => {
      if (!isUnavailable(error)) return false;
      if (attemptNumber === 1) onAway();
      if (attemptNumber % 30 === 1) log.warn({ error: describeError(error) }, "waiting for the database");
      return true;
    },
  });
}

export function aborted(signal: AbortSignal): Promise<undefined> {
  return new Promise((resolve) => {
    if (signal.aborted) resolve(undefined);
    else signal.addEventListener("abort", () => resolve(undefined), { once: true });
  });
}

/** A repeated signal is ignored: npm passes on the Ctrl-C that the terminal has already sent. */
export function stopOn(...events: (NodeJS.Signals | "disconnect")[]): AbortSignal {
  const controller = new AbortController();
  for (const event of events) process.on(event, () => controller.abort());
  return controller.signal;
}
