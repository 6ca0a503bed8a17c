import type { State } from "@outbox/core";
import type { Facts } from "@outbox/core/health";
import type { ISql } from "postgres";
import { only } from "../connect.ts";

export interface StateEntries {
  /** As in `email/default`. */
  account: string;
  state: State;
  /** It never falls. */
  total: number;
}

export async function readStateEntries(sql: ISql): Promise<StateEntries[]> {
  return only(await sql<{ entries: StateEntries[] }[]>`select outbox_routines.state_entries() as entries`).entries;
}

export async function readRelayBeats(sql: ISql): Promise<Pick<Facts, "now" | "relays">> {
  return only(await sql<{ beats: Pick<Facts, "now" | "relays"> }[]>`select outbox_routines.relay_beats() as beats`)
    .beats;
}
