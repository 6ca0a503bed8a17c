import { foldStateChanges } from "@outbox/db";
import { trimLedger } from "@outbox/db/ledger";
import { eraseOldContent } from "@outbox/db/upkeep";
import type { RelayContext } from "../context.ts";
import type { Chore } from "./index.ts";

const ledgerKeptMs = 90 * 86_400_000;

/** What keeps the database from growing by more than each message's record. */
export function upkeepChores({ sql, settings }: RelayContext): Chore[] {
  return [
    { name: "erasing old content", everyMs: 10_000, run: () => eraseOldContent(sql, settings.retentionMs) },
    // The watchdog does this too, but counts must stay quick without one.
    { name: "folding the counts", everyMs: 10_000, run: () => foldStateChanges(sql) },
    { name: "trimming the ledger", everyMs: 60_000, run: async () => (await trimLedger(sql, ledgerKeptMs)) > 0 },
  ];
}
