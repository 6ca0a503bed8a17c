import type { Log } from "./log.ts";
import type { Secret } from "./secret.ts";

/** What the API, a relay and the watchdog are each started with, beside their own settings. */
export interface ServiceOptions {
  databaseUrl: Secret;
  sandbox: boolean;
  log: Log;
}

export interface RunningService {
  stop(): Promise<void>;
  /** Resolves with the reason if the service finds that it must not go on. */
  failed: Promise<Error>;
}
