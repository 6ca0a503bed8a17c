create view state_flow as
select minute, account_id, state, entered, departed, latest_at from state_tallies
union all
select at, account_id, state, greatest(change, 0), greatest(-change, 0), at from state_changes;

-- Folds a bounded number of changes, so that a long absence cannot make a pass miss its deadline.
create function fold_state_changes() returns void language plpgsql security definer as $$
begin
  if not pg_try_advisory_xact_lock('outbox.state_tallies'::regclass::integer, 0) then
    return;
  end if;
  with fresh as (
    delete from state_changes where ctid = any (array(select ctid from state_changes limit 50000))
    returning date_trunc('minute', at), account_id, state, greatest(change, 0), greatest(-change, 0), at
  ), aged as (
    delete from state_tallies where minute > '-infinity' and minute < now() - interval '25 hours' returning *
  )
  insert into state_tallies as t
  select case when minute < now() - interval '25 hours' then '-infinity' else minute end,
         account_id, state, sum(entered), sum(departed), max(latest_at)
  from (table aged union all table fresh) as folded group by 1, 2, 3
  on conflict (minute, account_id, state) do update set
    entered = t.entered + excluded.entered, departed = t.departed + excluded.departed,
    latest_at = greatest(t.latest_at, excluded.latest_at);

  if exists (select from cause_changes where not folded) then
    with gone as (
      delete from cause_changes where ctid = any (array(
        (select ctid from cause_changes where folded) union all (select ctid from cause_changes where not folded limit 50000)
      )) returning cause, change
    )
    insert into cause_changes select cause, sum(change), true from gone group by 1 having sum(change) <> 0;
  end if;
end $$;

create function state_counts() returns json language sql stable security definer as $$
  with counted as materialized (select state, sum(entered - departed) as total from state_flow group by 1)
  select json_object_agg(state, coalesce(total, 0)) from unnest(enum_range(null::state)) as state left join counted using (state)
$$;

create function last_day() returns json language sql stable security definer as $$
  select json_build_object(
    'sent', coalesce(sum(entered) filter (where state = 'sent'), 0),
    'failed', coalesce(sum(entered) filter (where state in ('dead', 'bounced', 'unconfirmed')), 0),
    'blocked', coalesce(sum(entered) filter (where state = 'blocked'), 0)
  )
  from state_flow where minute > now() - interval '24 hours'
$$;

call allow('api', 'state_counts', 'last_day');
call allow('watchdog', 'state_counts', 'last_day', 'fold_state_changes');
