-- A monitor as users see it, beside the columns that it is found by.
create view monitor_views as
select m.id, m.agent_id, a.name as agent, m.slug, verdict.status, json_build_object(
  'slug', m.slug,
  'agent', a.name,
  'status', verdict.status,
  'everyMs', milliseconds(m.period),
  'cron', m.cron,
  'tz', m.time_zone,
  'graceMs', milliseconds(m.grace),
  'createdAt', iso(m.created_at),
  'finishedAt', iso(m.finished_at),
  'exitCode', m.exit_code,
  'failingSince', iso(m.failing_since),
  'dueAt', iso(m.due_at),
  'deadline', iso(m.due_at + m.grace),
  'oldestRun', case when run.started_at is not null then json_build_object(
    'id', nullif(run.run_id, '00000000-0000-0000-0000-000000000000'),
    'startedAt', iso(run.started_at), 'deadline', iso(run.started_at + m.grace)
  ) end
) as monitor
from monitors m
left join agents a on a.id = m.agent_id
left join lateral (select * from open_runs where monitor_id = m.id order by started_at limit 1) as run on true
cross join lateral (
  select case
    when m.failing_since is not null then 'failing'
    when run.started_at + m.grace < now() then 'stuck'
    -- A report from the future means that the clock has jumped, and the deadline cannot be trusted.
    when m.due_at + m.grace < now() or m.finished_at > now() + interval '5 seconds' then 'late'
    when run.started_at is not null then 'running'
    when m.finished_at is null then 'new'
    else 'ok'
  end
) as verdict (status);

create view monitor_schedules as
select id, agent_id, slug, milliseconds(period) as every_ms, cron, time_zone from monitors;

-- Returns whether it is new. Saying the same again moves no deadline, so a job may register itself on every run.
create function save_monitor(
  agent integer, new_slug text, new_period interval, new_cron text, new_zone text, new_grace interval,
  first_due timestamptz, replace boolean
) returns boolean language plpgsql security definer as $$
begin
  perform commit_durably();
  insert into monitors (agent_id, slug, period, cron, time_zone, grace, due_at)
  values (agent, new_slug, new_period, new_cron, new_zone, new_grace, first_due) on conflict do nothing;
  if found then
    if (select count(*) from monitors where agent_id is not distinct from agent) > 2000 then
      perform refuse('too_large', 'An agent, or the operators together, may have 2,000 monitors.',
        'Remove those that are no longer used: outbox monitor remove SLUG');
    end if;
    return true;
  end if;
  update monitors set
    due_at = case when (period, cron, time_zone) is distinct from (new_period, new_cron, new_zone) then first_due else due_at end,
    period = new_period, cron = new_cron, time_zone = new_zone, grace = new_grace
  where replace and slug = new_slug and agent_id is not distinct from agent;
  return false;
end $$;

create function remove_monitor(monitor integer) returns void language sql security definer as $$
  delete from monitors where id = monitor
$$;

-- `next_due` is when the run after this one should report. Only a success or a failure moves the deadline there.
create function record_ping(monitor integer, kind text, run uuid, exit_status integer, body text, next_due timestamptz)
returns void language plpgsql security definer as $$
declare
  m monitors;
  run_key uuid := coalesce(run, '00000000-0000-0000-0000-000000000000');
  started timestamptz;
begin
  update monitors set ping_count = ping_count + 1 where id = monitor returning * into m;
  if not found then
    return;
  end if;

  if kind = 'start' then
    -- With no id, a start replaces the one before, unless that is overdue: a start is not a success.
    insert into open_runs as r (monitor_id, run_id)
    select monitor, run_key where (select count(*) from open_runs where monitor_id = monitor) < 1000
    on conflict (monitor_id, run_id) do update set started_at = now() where run is null and r.started_at + m.grace >= now();
  elsif kind in ('success', 'fail') then
    delete from open_runs where monitor_id = monitor and run_id = run_key returning started_at into started;
    -- A killed run never reports. Once it has had time to alarm, a later success ends the matter.
    delete from open_runs
    where kind = 'success' and monitor_id = monitor and started_at + m.grace < now() - interval '10 minutes';
    if kind = 'fail' then
      perform note_lapse(monitor, null, 'failing', exit_status, run);
    elsif found or started + m.grace < now() then
      perform note_lapse(monitor, null, 'stuck', null, null);
    end if;
    update monitors set
      finished_at = now(), due_at = next_due, exit_code = exit_status,
      failing_since = case when kind = 'fail' then coalesce(failing_since, now()) end
    where id = monitor;
    if kind = 'fail' and m.failing_since is null then
      perform pg_notify('outbox_review', '');
    end if;
  end if;

  insert into pings values (monitor, m.ping_count, now(), kind, run, exit_status, now() - started, body);
  delete from pings where monitor_id = monitor and number = m.ping_count - 100;
end $$;

create view ping_views as
select monitor_id, number, json_build_object(
  'at', iso(at), 'kind', kind, 'runId', run_id, 'exitCode', exit_code, 'tookMs', round(milliseconds(took)), 'body', body
) as ping from pings;

create function monitor_facts() returns json language sql stable as $$
  select json_build_object(
    'total', (select count(*) from monitors),
    'troubled', array(select monitor from monitor_views where status in ('late', 'stuck', 'failing') order by id)
  )
$$;

insert into fact_sources values ('monitors', 'monitor_facts');

call allow('api', 'monitor_views', 'monitor_schedules', 'ping_views', 'save_monitor', 'remove_monitor', 'record_ping');
call allow('api', 'milliseconds');
