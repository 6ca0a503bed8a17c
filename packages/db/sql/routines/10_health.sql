-- What waits for an operator, grouped by cause. A member's number changes when the message comes back for review,
-- so a watchdog can tell what it has not yet announced.
create function review_facts() returns json language sql stable as $$
  with open as (
    select m.id, m.agent_id, m.changed_at, m.fates[first.i] as state, first.i, m.reasons[first.i] as reason,
           hashtextextended(concat(m.id, date_part('epoch', m.released_at), array_positions(m.fates, m.fates[first.i])), 0) >> 16 as member
    from messages m, lateral (
      select coalesce(array_position(fates, 'unconfirmed'), array_position(fates, 'dead'), array_position(fates, 'bounced'))
    ) as first (i)
    where m.fates && '{dead,unconfirmed,bounced}' and m.discarded_at is null
  ), grouped as (
    select state, coalesce(reason ->> 'code', 'unknown') as code, min(changed_at) as since,
           array_agg(member) as members, array_agg(distinct agent_id) as agent_ids,
           (array_agg(id order by changed_at desc))[1:3] as latest
    from open group by 1, 2
  )
  select coalesce(json_agg(json_build_object(
    'state', g.state, 'code', g.code, 'since', iso(g.since), 'members', g.members,
    'agents', array(select name from agents where id = any (g.agent_ids) order by 1),
    'latest', (
      select json_agg(json_build_object(
        'id', m.id, 'recipient', d.recipients[array_position(m.fates, g.state)],
        'reason', m.reasons[array_position(m.fates, g.state)] ->> 'message'
      ) order by m.changed_at desc)
      from messages m join drafts d using (id) where m.id = any (g.latest)
    )
  ) order by g.since), '[]')
  from grouped g
$$;

-- Facts only, from one snapshot. `core` turns them into checks.
create function health_facts() returns json language sql stable security definer as $$
  select json_build_object(
    'now', iso(now()),
    'reviews', review_facts(),
    'relays', array(
      select json_build_object(
        'id', id, 'name', name, 'accountIds', account_ids, 'periodMs', milliseconds(period),
        'startedAt', iso(started_at), 'beatAt', iso(beat_at), 'stoppedAt', iso(stopped_at)
      ) from relays order by started_at
    ),
    'accounts', array(
      select json_build_object(
        'id', id, 'channel', channel, 'name', name, 'trouble', trouble, 'troubleSince', iso(trouble_since),
        'waitingSince', (select iso(min(due_at)) from waiting_lines(a.id) where due_at <= now())
      ) from accounts a where retired_at is null order by channel, name
    ),
    'watchdogs', array(
      select json_build_object('name', name, 'periodMs', milliseconds(period), 'beatAt', iso(beat_at), 'fault', fault)
      from watchdogs order by beat_at desc
    ),
    'pauses', array(
      select json_build_object(
        'account', (select name from accounts where id = account_id), 'agent', (select name from agents where id = agent_id),
        'actor', actor, 'note', note, 'since', iso(since)
      ) from pauses order by since
    )
  )
$$;

create function state_counts() returns json language sql stable security definer as $$
  select json_object_agg(state, coalesce(counted.total, 0))
  from unnest(enum_range(null::state)) as state
  left join (select state, count(*) as total from messages group by 1) as counted using (state)
$$;

create function record_watchdog(watchdog uuid, name text, period interval, fault jsonb)
returns void language sql security definer as $$
  delete from watchdogs where beat_at < now() - interval '7 days';
  insert into watchdogs values ($1, $2, $3, now(), $4)
  on conflict (id) do update set name = $2, period = $3, beat_at = now(), fault = $4;
$$;

call allow('api', 'health_facts', 'state_counts');
call allow('watchdog', 'health_facts', 'record_watchdog');
