create type incident_copy as (
  id text, finding jsonb, "openedAt" timestamptz, "announcedAt" timestamptz, "resolvedAt" timestamptz, round integer
);

-- Brings the copy in line with all that one watchdog knows.
create function copy_incidents(watchdog uuid, copies json) returns void language plpgsql security definer as $$
declare
  known text[] := array(select c ->> 'id' from json_array_elements(copies) as c);
begin
  insert into incidents as i (id, watchdog_id, check_id, finding, opened_at, announced_at, resolved_at, round)
  select id, watchdog, finding ->> 'id', finding, "openedAt", "announcedAt", "resolvedAt", round
  from json_populate_recordset(null::incident_copy, copies)
  on conflict (id) do update set
    finding = excluded.finding, announced_at = excluded.announced_at, resolved_at = excluded.resolved_at, round = excluded.round
  where (i.finding, i.announced_at, i.resolved_at, i.round)
    is distinct from (excluded.finding, excluded.announced_at, excluded.resolved_at, excluded.round);

  update incidents set resolved_at = now()
  where resolved_at is null and (watchdog_id = watchdog and id <> all (known)
    -- The watchdog that opened it is long gone, and will not close it.
    or watchdog_id <> watchdog and not exists (select from watchdogs w where w.id = watchdog_id));
  delete from incidents where resolved_at < now() - interval '30 days';
  delete from silences where until < now();
end $$;

create view incident_views as
select i.id, i.check_id, i.opened_at, i.resolved_at,
  -- A watchdog that fell silent, and that another has followed, no longer speaks for what is open.
  not exists (
    select from watchdogs own, watchdogs other where own.id = i.watchdog_id and other.beat_at > own.beat_at + 2 * own.period
  ) as current,
  (i.finding - '{id,status,quiet,source,causes,holdMs,recoveryMs}'::text[]) || jsonb_build_object(
    'id', i.id,
    'check', i.check_id,
    'state', case
      when i.resolved_at is not null then 'resolved'
      when s.until is not null then 'silenced'
      when i.acknowledged_round = i.round then 'acknowledged'
      else 'open'
    end,
    'openedAt', iso(i.opened_at),
    'announcedAt', iso(i.announced_at),
    'resolvedAt', iso(i.resolved_at),
    'acknowledged', case when i.acknowledged_round = i.round then i.acknowledgement end,
    'silenced', case when s.until is not null then jsonb_build_object('by', s.actor, 'until', iso(s.until), 'note', s.note) end
  ) as incident
from incidents i left join silences s on s.check_id = i.check_id and s.until > now();

-- `target` is an incident's id, or a check's for its latest incident.
create function act_on_incident(target text, action text, span interval, who text, remark text)
returns jsonb language plpgsql security definer as $$
declare
  chosen incidents;
begin
  select * into chosen from (select * from incidents where id = target union all select * from incidents where check_id = target) as i
  order by resolved_at desc nulls first, opened_at desc limit 1;
  if not found then
    perform refuse('not_found', 'There is no such incident.', 'See the ids: outbox incident list');
  end if;

  case action
    when 'acknowledge' then
      if chosen.resolved_at is not null then
        perform refuse('wrong_state', 'The incident is already over.', 'See what is open: outbox incident list');
      end if;
      -- Each watchdog has its own incident about the same thing.
      update incidents set acknowledged_round = round, acknowledgement = jsonb_build_object('by', who, 'at', iso(now()), 'note', remark)
      where check_id = chosen.check_id and resolved_at is null;
    when 'silence' then
      insert into silences values (chosen.check_id, now() + span, who, remark)
      on conflict (check_id) do update set until = excluded.until, actor = who, note = remark;
    when 'unmute' then
      delete from silences where check_id = chosen.check_id;
      update incidents set acknowledged_round = null where check_id = chosen.check_id and resolved_at is null;
  end case;
  perform pg_notify('outbox_review', '');
  return (select incident from incident_views where id = chosen.id);
end $$;

create function mute_facts() returns json language sql stable as $$
  select json_build_object(
    'acknowledged', (
      select coalesce(json_object_agg(id, acknowledged_round), '{}') from incidents
      where resolved_at is null and acknowledged_round is not null
    ),
    'silencedUntil', (select coalesce(json_object_agg(check_id, iso(until)), '{}') from silences where until > now())
  )
$$;

insert into fact_sources values ('mutes', 'mute_facts');

call allow('api', 'incident_views', 'act_on_incident');
call allow('watchdog', 'copy_incidents');
