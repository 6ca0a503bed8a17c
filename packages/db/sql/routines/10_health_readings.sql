-- How many messages have ever entered each state, for each account. The tallies keep this through every fold.
create function state_entries() returns json language sql stable security definer as $$
  with counted as materialized (select account_id, state, sum(entered) as total from state_flow group by 1, 2)
  select coalesce(json_agg(json_build_object(
    'account', a.channel || '/' || a.name, 'state', s.state, 'total', coalesce(c.total, 0)
  ) order by a.id, s.state), '[]')
  from accounts a
  cross join unnest(enum_range(null::state)) as s (state)
  left join counted c on (c.account_id, c.state) = (a.id, s.state)
  where a.retired_at is null
$$;

-- The one part of health that a relay may read, for its own health check.
create function relay_beats() returns json language sql stable security definer as $$
  select json_build_object('now', iso(now()), 'relays', relay_facts())
$$;

call allow('api', 'state_entries');
call allow('relay', 'relay_beats');
