import type { ISql } from "postgres";
import { only } from "../connect.ts";

/** The outbox itself, as the author of mail to its operator. No pause holds it. */
export const systemAgentId = 0;

export interface WatchdogSilence {
  since: string;
  silentMs: number;
  periodMs: number;
}

/** Null if no watchdog has ever beaten. */
export async function readWatchdogSilence(sql: ISql): Promise<WatchdogSilence | null> {
  const rows = await sql<{ silence: WatchdogSilence | null }[]>`select outbox_routines.watchdog_silence() as silence`;
  return only(rows).silence;
}
