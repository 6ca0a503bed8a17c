import {
  type Body,
  type Envelope,
  type HistoryEntry,
  type Message,
  type MessageDetail,
  type MessageFilter,
  type MessagePage,
  Refusal,
  type ReviewAction,
  type ReviewOptions,
  type State,
} from "@outbox/core";
import type { ISql } from "postgres";
import { only, rethrowRefusal } from "../connect.ts";
import { actorName, type Caller } from "./callers.ts";

export interface MessageRow {
  message: Omit<Message, keyof Envelope>;
  envelope: Envelope;
  sandbox: boolean;
}

export function toMessage({ message, envelope, sandbox }: MessageRow): Message {
  return { ...message, ...envelope, ...(sandbox && { sandbox }) };
}

/** An agent sees only its own rows; an operator, all. */
function scope(caller: Caller): number | null {
  return caller.role === "agent" ? caller.id : null;
}

function noSuchMessage(id: string): Refusal {
  return new Refusal("not_found", `There is no message ${id}.`, { fix: "See the ids: outbox list" });
}

export async function getMessage(sql: ISql, caller: Caller, id: string): Promise<MessageDetail> {
  const [row] = await sql<(MessageRow & Pick<Body, "text" | "html"> & { history: HistoryEntry[] })[]>`
    select v.message, v.envelope, v.sandbox, d.body ->> 'text' as text, d.body ->> 'html' as html, (
      select json_agg(json_build_object(
        'at', outbox_routines.iso(at), 'state', state, 'actor', actor, 'event', event,
        'attempt', attempt, 'reason', reason, 'receipt', receipt
      ) order by position)
      from outbox.history where message_id = v.id
    ) as history
    from outbox_routines.message_views v join outbox.drafts d using (id)
    where v.id = ${id} and v.agent_id = coalesce(${scope(caller)}::integer, v.agent_id)`;
  if (!row) throw noSuchMessage(id);
  return { ...toMessage(row), text: row.text ?? undefined, html: row.html ?? undefined, history: row.history };
}

/** Newest first. Ids sort by age, so the last id of a page is the cursor. */
export async function listMessages(sql: ISql, caller: Caller, filter: MessageFilter): Promise<MessagePage> {
  const { state, agent, to, key, kind, review, cursor, limit = 50 } = filter;
  const none = sql``;
  const rows = await sql<MessageRow[]>`
    select message, envelope, sandbox from outbox_routines.message_views
    where true
      ${caller.role === "agent" ? sql`and agent_id = ${caller.id}` : none}
      ${agent ? sql`and agent_id = (select id from outbox_routines.agent_names where name = ${agent})` : none}
      ${state ? sql`and state = ${state}` : none}
      ${key ? sql`and key = ${key}` : none}
      ${kind ? sql`and kind = ${kind}` : none}
      ${review ? sql`and needs_review` : none}
      ${to ? sql`and id in (select message_id from outbox.addressees where address = lower(${to}))` : none}
      ${cursor ? sql`and id < ${cursor}` : none}
    order by id desc limit ${limit + 1}
  `;
  const messages = rows.slice(0, limit).map(toMessage);
  return { messages, cursor: rows.length > limit ? (messages.at(-1)?.id ?? null) : null };
}

export async function getStates(sql: ISql, ids: string[]): Promise<{ id: string; state: State }[]> {
  return sql`select id, state from outbox_routines.message_views where id = any (${ids}::uuid[])`;
}

export async function reviewMessage(
  sql: ISql,
  caller: Caller,
  id: string,
  action: ReviewAction,
  { acceptDuplicate = false, note }: ReviewOptions = {},
): Promise<Message> {
  const [row] = await sql<MessageRow[]>`
    select * from outbox_routines.review(${id}, ${action}, ${actorName(caller)}, ${scope(caller)}, ${acceptDuplicate}, ${note ?? null})
  `.catch(rethrowRefusal);
  if (!row) throw noSuchMessage(id);
  return toMessage(row);
}

export async function countByState(sql: ISql): Promise<Record<State, number>> {
  return only(await sql<{ counts: Record<State, number> }[]>`select outbox_routines.state_counts() as counts`).counts;
}
