import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";
import type { Attempt } from "./sending.ts";

export async function renewLeases(sql: ISql, held: Attempt[], leaseMs: number): Promise<void> {
  await sql`
    select outbox_routines.renew_leases(
      ${held.map(({ id }) => id)}::uuid[], ${held.map(({ attempt }) => attempt)}::integer[], ${interval(leaseMs)}
    )`;
}

/** Returns how many messages had lost their relay. */
export async function recoverLeases(sql: ISql, actor: string): Promise<number> {
  return only(await sql<{ count: number }[]>`select outbox_routines.recover_leases(${actor}) as count`).count;
}

/** Expires one batch, and returns its size. */
export async function expireMessages(sql: ISql, actor: string): Promise<number> {
  return only(await sql<{ count: number }[]>`select outbox_routines.expire_messages(${actor}) as count`).count;
}

export async function tidyUp(sql: ISql): Promise<void> {
  await sql`select outbox_routines.tidy_up()`;
}

export interface RelayRecord {
  id: string;
  name: string;
  accountIds: number[];
  /** The longest that it expects to go between beats. */
  periodMs: number;
}

export async function recordRelay(sql: ISql, relay: RelayRecord, event: "start" | "beat" | "stop"): Promise<void> {
  await sql`
    select outbox_routines.record_relay(
      ${relay.id}, ${relay.name}, ${relay.accountIds}::integer[], ${interval(relay.periodMs)}, ${event}
    )`;
}
