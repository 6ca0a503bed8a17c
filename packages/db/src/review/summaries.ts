import { type ActivityPeriod, type ActivityRange, activityRanges, type ReviewGroup } from "@outbox/core/review";
import type { ISql } from "postgres";
import { interval, only } from "../connect.ts";

/** Gravest state first, then largest. */
export function listReviewGroups(sql: ISql): Promise<ReviewGroup[]> {
  return sql<ReviewGroup[]>`
    with open as (
      select id, trouble, code, agent_id, changed_at from outbox_routines.message_index where needs_review
      union all
      select id, state, code, agent_id, changed_at from outbox_routines.message_index where state in ('held', 'blocked')
    ), by_agent as (
      select trouble, code, agent_id, count(*), min(changed_at) as since, max(id::text collate "C") as newest
      from open group by 1, 2, 3
    ), grouped as (
      select trouble, code, sum(count)::integer as count, min(since) as since, max(newest)::uuid as newest,
             json_agg(name order by count desc, name) as agents
      from by_agent join outbox_routines.agent_names a on a.id = agent_id group by 1, 2
    )
    select trouble as state, code, count, outbox_routines.iso(since) as since, agents,
           (select reply from outbox_routines.message_index where id = newest)
    from grouped
    order by array_position('{unconfirmed,dead,bounced,held,blocked}', trouble::text), count desc, code`;
}

export async function readActivity(sql: ISql, range: ActivityRange): Promise<ActivityPeriod[]> {
  const { periodMs, periods } = activityRanges[range];
  const rows = await sql<{ periods: ActivityPeriod[] }[]>`
    select outbox_routines.activity(${interval(periodMs)}, ${periods}) as periods`;
  return only(rows).periods;
}
