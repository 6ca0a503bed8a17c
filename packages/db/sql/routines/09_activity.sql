create function lowest_id_at(at timestamptz) returns uuid language sql stable as $$
  select rpad(lpad(to_hex((extract(epoch from at) * 1000)::bigint), 12, '0'), 32, '0')::uuid
$$;

-- What has become of the messages that were drafted in each of the latest periods, oldest first.
-- Sent messages have no index of their own, so they are what is left of a period's ids after the others.
create function activity(period interval, periods integer) returns json language sql stable security definer as $$
  with bounds as (
    select n, start, lowest_id_at(start) as low, lowest_id_at(start + period) as high
    from generate_series(1, periods) as n, lateral (
      select to_timestamp((floor(extract(epoch from now()) / extract(epoch from period)) - periods + n) * extract(epoch from period))
    ) as bound (start)
  ), in_line as materialized (
    select width_bucket(id, array(select low from bounds order by n)) as n, count(*) as total
    from messages where state in ('queued', 'retrying') group by 1
  ), counted as materialized (
    select
      b.start, others.*,
      (select count(*) from drafts where id >= low and id < high) as drafted,
      coalesce((select total from in_line where in_line.n = b.n), 0) as queued
    from bounds b, lateral (
      select
        count(*) filter (where state in ('dead', 'bounced', 'unconfirmed')) as failed,
        count(*) filter (where state = 'blocked') as blocked,
        count(*) filter (where state in ('draft', 'held', 'sending')) as pending,
        count(*) filter (where state = 'cancelled') as cancelled
      from messages
      where state = any ('{draft,held,blocked,sending,bounced,unconfirmed,dead,cancelled}') and id >= low and id < high
    ) as others
  )
  select json_agg(json_build_object(
    'start', iso(start), 'sent', drafted - queued - failed - blocked - pending - cancelled,
    'failed', failed, 'blocked', blocked, 'waiting', queued + pending
  ) order by start)
  from counted
$$;

call allow('api', 'activity');
