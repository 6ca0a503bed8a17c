import type { Log } from "@outbox/core";
import type { RelaySettings } from "@outbox/core/settings";
import type { ServiceDatabase } from "@outbox/db";
import type { Journal } from "./journal.ts";

/** What the parts of one relay share. */
export interface RelayContext extends ServiceDatabase {
  settings: RelaySettings;
  /** How this relay signs the history. */
  actor: string;
  journal: Journal;
  log: Log;
}
