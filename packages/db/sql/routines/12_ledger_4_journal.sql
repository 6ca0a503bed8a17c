create function entry_json(j journal) returns json language sql stable as $$
  select json_build_object(
    'id', j.id, 'at', iso(j.at), 'author', j.author, 'project', j.project, 'run', j.run_id,
    'text', j.line, 'uncertain', j.uncertain, 'call', j.call, 'verdict', case when j.denied then 'deny' else 'allow' end
  )
$$;

-- A tool call is one step of its run. With no project, an entry goes under its run's task.
create function append_entry(agent integer, who text, entry jsonb, out written json, out stop text)
language plpgsql security definer as $$
declare
  run uuid := entry ->> 'run';
  t tasks := (select tasks from runs join tasks on tasks.id = task_id where runs.id = run and agent_id = agent);
begin
  -- Another agent's run is not the place for it. One that is not yet claimed may be.
  if agent is not null and t.id is null and exists (select from runs where id = run) then
    run := null;
  end if;
  insert into journal as j (agent_id, author, project, run_id, line, uncertain, call, denied)
  values (agent, who, coalesce(entry ->> 'project', t.name, 'general'), run, entry ->> 'text',
          (entry -> 'uncertain')::boolean, entry -> 'call', (entry -> 'denied')::boolean)
  returning entry_json(j) into written;
  update runs r set steps = steps + (entry ? 'call')::integer where id = run and task_id = t.id and status = 'running'
  returning budget_passed(r) into stop;
  perform commit_durably(), pg_notify('outbox_review', '') where (entry -> 'denied')::boolean;
end $$;

-- Planned for the filters that are given, since each has an index of its own.
create function list_entries(agent integer, wanted_project text, run uuid, only_flagged boolean, before bigint, most integer)
returns json[] language plpgsql stable security definer as $$
declare
  entries json[];
begin
  execute 'select array(
    select entry_json(j) from journal j
    where ($1 is null or agent_id = $1) and ($2 is null or project = $2) and ($3 is null or run_id = $3)
      and (not $4 or denied or uncertain) and ($5 is null or id < $5)
    order by id desc limit $6
  )' into entries using agent, wanted_project, run, only_flagged, before, most;
  return entries;
end $$;

-- The ship-log lines alone, newest first.
create function ship_log(agent integer, wanted_project text, span interval, zone text, most integer)
returns table (local_time text, project text, author text, line text) language sql stable security definer as $$
  select to_char(at at time zone zone, 'YYYY-MM-DD HH24:MI'), project, author, line from journal
  where at > coalesce(now() - span, '-infinity') and line is not null
    and (agent is null or agent_id = agent) and project = coalesce(wanted_project, project)
  order by at desc limit most
$$;

-- Deletes up to `most` of each thing that is older than `keep`, or not among the latest million. Returns how many
-- went, so call it until that is 0. A task's latest run, a locked decision and an unanswered question stay.
create function trim_ledger(keep interval, most integer) returns integer language sql security definer as $$
  with old_runs as (
    delete from runs where id = any (array(
      (select id from runs r where started_at < now() - keep and deadline < now()
         and not exists (select from tasks t where t.id = r.task_id and t.latest_run = r.id) order by started_at limit most)
      union
      (select id from runs r where number <= (select max(number) from runs) - 1000000 and deadline < now()
         and not exists (select from tasks t where t.id = r.task_id and t.latest_run = r.id) order by number limit most)
    )) returning 1
  ), old_entries as (
    delete from journal where id = any (array(
      (select id from journal where at < now() - keep order by at limit most)
      union (select id from journal where id <= (select max(id) from journal) - 1000000 order by id limit most)
    )) returning 1
  ), old_questions as (
    delete from questions where id = any (array(select id from questions where answered_at < now() - keep limit most)) returning 1
  ), old_decisions as (
    delete from decisions where id = any (array(
      select id from decisions where coalesce(lifted_at, locked_at) < now() - keep and lifted_at is not null limit most
    )) returning 1
  ), old_gates as (
    -- No period is longer.
    delete from once_gates where key = any (array(select key from once_gates where taken_at < now() - interval '366 days' limit most))
      and taken_at < now() - interval '366 days'
    returning 1
  )
  select count(*)::integer from (
    table old_runs union all table old_entries union all table old_questions union all table old_decisions union all table old_gates
  ) as gone
$$;

call allow('api', 'append_entry', 'list_entries', 'ship_log');
call allow('relay', 'trim_ledger');
