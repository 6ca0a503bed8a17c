import type { ReviewAction } from "@outbox/core";
import { awaitsApproval, type BulkRequest, type BulkResult } from "@outbox/core/review";
import type { Fragment, ISql } from "postgres";
import { only } from "../connect.ts";
import { actorName, type Caller } from "../queries/callers.ts";
import { type MessageRow, matching, refuseUnknownNames, toMessage } from "../queries/messages.ts";

/** Each batch is one commit, so locks are brief and the relay starts on the first while the rest follow. */
const batchSize = 1000;
/** Keeps a request well inside a client's patience. */
const mostAtOnce = 50_000;
const sampleSize = 10;

const whySkipped = {
  unconfirmed: "May already have been sent. Confirm or resend each by itself.",
  unapproved: "Expired while held, and never approved. Read each one, then retry it by itself.",
  invalid_draft: "Not valid drafts, so they cannot be sent.",
  inapplicable: "Not found, or not in a state that this applies to.",
  changed: "Changed since they were counted.",
  over_limit: `Past the ${mostAtOnce.toLocaleString("en")} that one request takes. Repeat it for these.`,
};

interface Selection {
  countedAt: string;
  sets: { skip: keyof typeof whySkipped | null; ids: string }[] | null;
}

/** Does one action to every message that matches, or only counts them. An unconfirmed message is never retried. */
export async function reviewMany(
  sql: ISql,
  caller: Caller,
  action: ReviewAction,
  request: BulkRequest,
): Promise<BulkResult> {
  const { dryRun = false, note = null } = request;
  const { countedAt, sets } = await select(sql, action, request);
  if (!sets) await refuseUnknownNames(sql, request);
  const skipped = new Map<string, number>();
  const skip = (why: string, count: number): void => {
    if (count > 0) skipped.set(why, (skipped.get(why) ?? 0) + count);
  };

  let eligible: string[] = [];
  let found = 0;
  for (const set of sets ?? []) {
    const ids = set.ids.split(",");
    found += ids.length;
    if (set.skip) skip(whySkipped[set.skip], ids.length);
    else eligible = ids;
  }
  if (request.ids) skip(whySkipped.inapplicable, new Set(request.ids).size - found);
  skip(whySkipped.over_limit, eligible.splice(mostAtOnce).length);

  let count = dryRun ? eligible.length : 0;
  while (!dryRun && eligible.length > 0) {
    const batch = eligible.splice(0, batchSize);
    const rows = await sql<{ refusal: string | null }[]>`
      select refusal from outbox_routines.review_many(
        ${batch}::uuid[], ${action}, ${actorName(caller)}, ${note}, ${countedAt}::text::timestamptz)`;
    skip(whySkipped.changed, batch.length - rows.length);
    for (const { refusal } of rows) {
      if (refusal) skip(refusal, 1);
      else count += 1;
    }
  }
  const sample = await sql<MessageRow[]>`
    select message, envelope, sandbox from outbox_routines.message_views
    where id = any (${eligible.slice(-sampleSize)}::uuid[]) order by id desc`;
  return {
    action,
    dryRun,
    countedAt,
    count,
    skipped: [...skipped].map(([why, count]) => ({ why, count })),
    sample: sample.map(toMessage),
  };
}

/** The matching ids, oldest first, set apart by why they are to be left alone. */
async function select(sql: ISql, action: ReviewAction, request: BulkRequest): Promise<Selection> {
  const { ids, code, countedAt = null } = request;
  const chosen = ids ? sql`id = any (${ids}::uuid[])` : waitingFor(sql, action);
  const review = request.state && !awaitsApproval(request.state) && !ids && action !== "cancel";
  const rows = await sql<Selection[]>`
    with moment as (
      select coalesce(${countedAt}::text::timestamptz, now()) as at
    ), judged as (
      select id, case
        when ${action} <> all (actions) then 'inapplicable'
        when changed_at > (select at from moment) then 'changed'
        when ${action} <> 'retry' then null
        when trouble = 'unconfirmed' then 'unconfirmed'
        when code = 'invalid_draft' then code
        when ${!ids && code !== "hold_expired"} and code = 'hold_expired' then 'unapproved'
      end as skip
      from outbox_routines.message_index i where ${chosen} and ${matching(sql, { ...request, review })}
    )
    select to_json(at) as "countedAt", (
      select json_agg(grouped)
      from (select skip, string_agg(id::text, ',' order by id) as ids from judged group by 1) as grouped
    ) as sets
    from moment`;
  return only(rows);
}

/** What a filter picks from. A review that was closed stays closed, and an action takes only its own kind. */
function waitingFor(sql: ISql, action: ReviewAction): Fragment {
  return {
    retry: sql`needs_review`,
    approve: sql`state in ('held', 'blocked')`,
    confirm: sql`needs_review and state = 'unconfirmed'`,
    discard: sql`(needs_review or state in ('held', 'blocked'))`,
    cancel: sql`(state in ('queued', 'retrying') or state in ('draft', 'held', 'blocked', 'sending'))`,
  }[action];
}
