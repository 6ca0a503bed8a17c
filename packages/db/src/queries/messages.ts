import {
  type Envelope,
  type HistoryEntry,
  type Message,
  type MessageCriteria,
  type MessageDetail,
  type MessageFilter,
  type MessagePage,
  oneLine,
  Refusal,
  type ReviewAction,
  type ReviewOptions,
  type State,
  states,
} from "@outbox/core";
import type { Fragment, ISql } from "postgres";
import { rethrowRefusal } from "../connect.ts";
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

type Details = Omit<MessageDetail, keyof Message>;

export async function getMessage(sql: ISql, caller: Caller, id: string): Promise<MessageDetail> {
  const [row] = await sql<(MessageRow & { details: Omit<Details, "history">; history: HistoryEntry[] })[]>`
    select v.message, v.envelope, v.sandbox, json_strip_nulls(json_build_object(
      'text', d.body ->> 'text',
      'html', d.body ->> 'html',
      'erasedAt', outbox_routines.iso(d.erased_at),
      'from', (select sender from outbox_routines.account_senders where id = i.account_id),
      'actions', i.actions,
      'corrects', (select original_id from outbox.corrections where replacement_id = v.id limit 1),
      'corrections', (
        select json_agg(json_build_object('address', d.recipients[position], 'id', replacement_id) order by position)
        from outbox.corrections where original_id = v.id
      )
    )) as details, (
      select json_agg(json_build_object(
        'at', outbox_routines.iso(at), 'state', state, 'actor', actor, 'event', event,
        'attempt', attempt, 'reason', reason, 'receipt', receipt
      ) order by position)
      from outbox.history where message_id = v.id
    ) as history
    from outbox_routines.message_views v join outbox.drafts d using (id) join outbox_routines.message_index i using (id)
    where v.id = ${id} and v.agent_id = coalesce(${scope(caller)}::integer, v.agent_id)`;
  if (!row) throw noSuchMessage(id);
  return { ...toMessage(row), ...row.details, history: row.history };
}

/** The files of a mail in base64, in the order of its envelope's attachments. Empty once they are erased. */
export async function getAttachments(sql: ISql, id: string): Promise<string[]> {
  const [row] = await sql<{ files: string[] | null }[]>`
    select body -> 'attachments' as files from outbox.drafts where id = ${id}`;
  return row?.files ?? [];
}

/** A condition on `message_index`. */
export function matching(sql: ISql, criteria: MessageCriteria): Fragment {
  const { state, code, agent, account, to, key, kind, review } = criteria;
  const none = sql``;
  // Written out, because a plan that is made for any state cannot use the partial indexes.
  const named = sql.unsafe(`'${states.find((known) => known === state)}'`);
  return sql`true
    ${state ? (review && code ? sql`and trouble = ${named}` : sql`and state = ${named}`) : none}
    ${code ? sql`and code = ${code}` : none}
    ${agent ? sql`and agent_id = (select id from outbox_routines.agent_names where name = ${agent})` : none}
    ${account ? sql`and account_id in (select id from outbox_routines.account_senders where name = ${account})` : none}
    ${key ? sql`and key = ${key}` : none}
    ${kind ? sql`and kind = lower(${kind})` : none}
    ${review ? sql`and needs_review` : none}
    ${to ? sql`and id in (select message_id from outbox.addressees where address = ${to.toLowerCase()})` : none}`;
}

/** For a search that found nothing: a mistyped name must not pass for a clean result. */
export async function refuseUnknownNames(sql: ISql, criteria: MessageCriteria): Promise<void> {
  for (const [field, view] of [
    ["agent", "agent_names"],
    ["account", "account_senders"],
  ] as const) {
    const name = criteria[field];
    if (!name || (await sql`select from outbox_routines.${sql(view)} where name = ${name}`).length > 0) continue;
    throw new Refusal("not_found", `There is no ${field} called ${oneLine(name, 100)}.`, {
      field,
      fix: `See the names: outbox ${field} list`,
    });
  }
}

const highestId = "ffffffff-ffff-ffff-ffff-ffffffffffff";

/** Indexes for the other searches would slow down every send. */
function isIndexed({ state, to, key, review }: MessageCriteria): boolean {
  return Boolean(to || key || review || (state && !["queued", "retrying", "sent", "delivered"].includes(state)));
}

/** Newest first. Ids sort by age, so the last id of a page is the cursor. A partial search reads `partialSpan` ids. */
export async function listMessages(
  sql: ISql,
  caller: Caller,
  filter: MessageFilter,
  partialSpan = 50_000,
): Promise<MessagePage> {
  const { cursor, limit = 50, partial } = filter;
  const none = sql``;
  const older = cursor ? sql`and id < ${cursor}` : none;
  const own = caller.role === "agent" ? sql`and agent_id = ${caller.id}` : none;
  const [floor] =
    partial && !isIndexed(filter)
      ? await sql<{ id: string }[]>`
          select id from outbox.drafts where true ${own} ${older} order by id desc offset ${partialSpan - 1} limit 1`
      : [];
  // Postgres does not carry a range across a join, and would read every draft for its kind.
  const within = (lowest: string): Fragment =>
    sql`and id >= ${lowest} ${filter.kind ? sql`and draft_id between ${lowest} and ${cursor ?? highestId}` : none}`;
  const rows = await sql<MessageRow[]>`
    select message, envelope, sandbox from outbox_routines.message_views
    where id = any (array(
      select id from outbox_routines.message_index
      where ${matching(sql, filter)} ${own} ${older} ${floor ? within(floor.id) : none}
      order by id desc limit ${limit + 1}
    ))
    order by id desc`;
  // An agent is not told which other agents there are.
  if (rows.length === 0 && caller.role !== "agent") await refuseUnknownNames(sql, filter);
  const messages = rows.slice(0, limit).map(toMessage);
  return { messages, cursor: (rows.length > limit ? messages.at(-1) : floor)?.id ?? null };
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
