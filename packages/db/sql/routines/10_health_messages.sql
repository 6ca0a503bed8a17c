-- What waits for an operator, grouped by cause. Only each cause's latest are read, however many there are.
-- A member's number changes when the message comes back for review, so a watchdog can tell what it has not announced.
create function review_facts() returns json language sql stable as $$
  with causes as materialized (
    select cause, split_part(cause, ':', 1)::state as state, sum(change) as total
    from cause_changes group by cause having sum(change) > 0
  )
  select coalesce(json_agg(json_build_object(
    'state', c.state, 'code', substr(c.cause, strpos(c.cause, ':') + 1), 'since', iso(oldest.at), 'total', c.total,
    'members', recent.members, 'memberTimes', recent.times,
    'agents', array(select name from agents where id = any (recent.agent_ids) order by 1),
    'latest', (
      select json_agg(json_build_object(
        'id', m.id, 'recipient', masked_recipient(d.recipients[array_position(m.fates, c.state)]),
        'reason', postable_reason(m.reasons[array_position(m.fates, c.state)], d)
      ) order by m.changed_at desc)
      from messages m join drafts d using (id) where m.id = any (recent.ids[1:3])
    )
  ) order by oldest.at), '[]')
  from causes c, lateral (
    select changed_at from messages where review_cause(fates, reasons, discarded_at) = c.cause order by changed_at limit 1
  ) as oldest (at), lateral (
    select array_agg(id), array_agg(distinct agent_id), array_agg(floor(date_part('epoch', changed_at) * 1000)::bigint),
           array_agg(hashtextextended(concat(id, date_part('epoch', released_at), array_positions(fates, c.state)), 0) >> 16)
    from (
      select id, agent_id, changed_at, released_at, fates from messages
      where review_cause(fates, reasons, discarded_at) = c.cause order by changed_at desc limit 500
    ) as newest_first
  ) as recent (ids, agent_ids, times, members)
$$;

-- The oldest messages that a relay has in hand, or has yet to admit.
create view in_hand as
(select id, account_id, agent_id, due_at from messages where state = 'sending' order by id limit 200)
union all
(select id, account_id, agent_id, due_at from messages where state = 'draft' order by id limit 200);

create function account_facts() returns json[] language sql stable as $$
  with progress as materialized (
    select account_id, max(latest_at) as at from state_flow
    where minute > now() - interval '1 hour' and state in ('sent', 'retrying', 'dead', 'unconfirmed') and entered > 0
    group by 1
  ), held_up as materialized (
    select account_id, min(due_at) as at from in_hand group by 1
  )
  select array(
    select json_build_object(
      'id', id, 'channel', channel, 'name', name, 'trouble', trouble, 'troubleSince', iso(trouble_since),
      'waitingSince', iso(least((next_due(a.id)).at, (select at from held_up where account_id = a.id))),
      'movedAt', (select iso(at) from progress where account_id = a.id)
    ) from accounts a where retired_at is null order by channel, name
  )
$$;

-- Drafts that came through SQL have no account until a relay admits them.
create function intake_facts() returns json language sql stable as $$
  select json_build_object('waitingSince', iso(oldest.due_at), 'movedAt', (
    select iso(max(latest_at)) from state_flow where minute > now() - interval '1 hour' and state = 'draft' and departed > 0
  ))
  from (select due_at from messages where state = 'draft' order by id limit 1) as oldest
$$;

-- The message that has been due for longest, also behind a pause.
create function oldest_waiting() returns json language sql stable security definer as $$
  with lines as (
    select a.id as account_id, line.priority, line.agent_id from accounts a, waiting_lines(a.id) as line
    union all
    select a.id, priority, g.id
    from pauses p
    join accounts a on a.id = coalesce(p.account_id, a.id)
    join agents g on g.id = coalesce(p.agent_id, g.id), unnest(enum_range(null::priority)) as priority
  ), heads as (
    select head.* from lines l, lateral (
      select m.id, m.account_id, m.agent_id, m.due_at from messages m
      where (m.account_id, m.priority, m.agent_id) = (l.account_id, l.priority, l.agent_id) and m.state in ('queued', 'retrying')
      order by m.due_at limit 1
    ) as head
    union all
    table in_hand
  )
  select json_build_object('id', h.id, 'agent', (select name from agents where id = h.agent_id), 'since', iso(h.due_at))
  from heads h where h.due_at <= now() order by h.due_at limit 1
$$;

create function approval_facts() returns json language sql stable as $$
  select json_build_object(
    'total', (select coalesce(sum(entered - departed), 0) from state_flow where state = 'held'),
    'oldest', array(
      select json_build_object(
        'id', m.id, 'agent', (select name from agents where id = m.agent_id),
        'since', iso(m.changed_at), 'expiresAt', iso(m.expires_at)
      ) from messages m where state = 'held' order by m.id limit 200
    )
  )
$$;

-- Blocks since a time, by agent and cause. A repeat of a blocked draft is another try.
-- Only the latest are read, so that an agent in a tight loop cannot slow down the alarm about itself.
create function blocks_since(since timestamptz, most integer) returns json language sql stable security definer as $$
  with blocks as (
    select h.at, h.message_id, coalesce(h.reason ->> 'code', 'unknown') as code,
           (select agent_id from messages where id = h.message_id)
    from history h where h.state = 'blocked' and h.at > since order by h.at desc limit most
  ), grouped as (
    select agent_id, code, count(*) as tries, count(distinct message_id) as drafts, min(at) as first_at,
           (array_agg(message_id order by at desc))[1] as latest
    from blocks group by 1, 2
  )
  select json_build_object(
    'clipped', coalesce(sum(tries), 0) = most,
    'groups', coalesce(json_agg(json_build_object(
      'agent', (select name from agents where id = agent_id), 'code', code,
      'tries', tries, 'drafts', drafts, 'since', iso(first_at), 'latestId', latest
    ) order by tries desc), '[]')
  ) from grouped
$$;

create function block_facts() returns json language sql stable as $$
  select blocks_since(now() - interval '1 hour', 2000)
$$;

insert into fact_sources values
  ('reviews', 'review_facts'), ('accounts', 'account_facts'), ('intake', 'intake_facts'),
  ('approvals', 'approval_facts'), ('blocks', 'block_facts');

call allow('api', 'oldest_waiting');
call allow('watchdog', 'oldest_waiting', 'blocks_since');
