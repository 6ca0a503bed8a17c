import { type Channel, type Reason, Refusal } from "@outbox/core";
import { regionOf } from "@outbox/core/draft";
import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";

export interface AccountRegistration {
  channel: Channel;
  name: string;
  sender: string;
  rate?: { limit: number; windowMs: number };
}

export async function registerAccount(
  sql: ISql,
  { channel, name, sender, rate }: AccountRegistration,
): Promise<number> {
  const rows = await sql<{ id: number }[]>`
    select outbox_routines.register_account(
      ${channel}, ${name}, ${sender}, ${rate?.limit ?? null}, ${rate ? interval(rate.windowMs) : null},
      ${regionOf(sender) ?? null}::text[]
    ) as id`;
  return only(rows).id;
}

export async function restAccount(sql: ISql, accountId: number, reason: Reason): Promise<void> {
  await sql`select outbox_routines.rest_account(${accountId}, ${JSON.stringify(reason)}::text::jsonb)`;
}

export interface AccountRecord {
  channel: Channel;
  name: string;
  sender: string;
  trouble: Reason | null;
}

export function listAccounts(sql: ISql): Promise<AccountRecord[]> {
  return sql<AccountRecord[]>`
    select channel, name, sender, trouble from outbox.accounts where retired_at is null order by channel, name`;
}

/** Drafts for it are refused from now on, until a relay registers it again. */
export async function retireAccount(sql: ISql, channel: Channel, name: string): Promise<void> {
  const [account] = await sql<{ id: number; waiting: number }[]>`
    select id, (
      select count(*)::integer from outbox.messages m
      where m.account_id = a.id and m.state in ('held', 'queued', 'retrying', 'sending')
    ) as waiting
    from outbox.accounts a where channel = ${channel} and name = ${name} and retired_at is null`;
  if (!account) {
    throw new Refusal("not_found", `There is no ${channel} account called ${name}.`, {
      fix: "See the names: outbox account list",
    });
  }
  if (account.waiting > 0) {
    throw new Refusal("wrong_state", `Messages still wait for this account: ${account.waiting}.`, {
      fix: "Let a relay send them, or cancel them.",
    });
  }
  await sql`update outbox.accounts set retired_at = now() where id = ${account.id}`;
}
