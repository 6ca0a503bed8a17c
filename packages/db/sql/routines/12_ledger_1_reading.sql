-- Tasks, runs and questions as users see them. Wherever `agent` is null, an operator is asking, and sees every agent's.

-- The best of the messages that a claim may mean. One that names only a recipient means any of the last day.
create function claimed_message(agent integer, claim text, claimed_at timestamptz)
returns table (id uuid, fate state, scheduled boolean) language plpgsql stable as $$
begin
  if claim ~ '^[0-9a-f-]{36}$' then
    return query
    select m.id, case when m.fates && '{sent,delivered}' then 'sent' else m.state end, m.attempt = 0 and m.due_at > now()
    from messages m where m.id = claim::uuid and m.agent_id = agent;
  else
    return query
    select m.id, m.fates[a.position], m.attempt = 0 and m.due_at > now()
    from (select * from addressees where address = claim order by message_id desc limit 200) as a
    join messages m on m.id = a.message_id join drafts d on d.id = m.id
    where m.agent_id = agent and d.created_at between claimed_at - interval '24 hours' and claimed_at
    order by m.fates[a.position] in ('sent', 'delivered') desc, m.id desc limit 1;
  end if;
end $$;

-- What a run claimed and cannot show. A message that is on its way has a minute to get its receipt.
create function ghosts_of(r runs) returns json[] language plpgsql stable as $$
begin
  return array(
    select json_build_object('kind', 'file', 'claim', file ->> 'path', 'state', file ->> 'state')
    from jsonb_array_elements(r.files) as file where file ->> 'state' <> 'present'
    union all
    select json_build_object('kind', 'message', 'claim', claim, 'state', coalesce(m.fate::text, 'missing'))
    from unnest(r.awaited) as claim
    left join claimed_message((select agent_id from tasks where id = r.task_id), claim, r.finished_at) as m on true
    where case
      when m.fate in ('sent', 'delivered') then false
      when m.fate in ('draft', 'queued', 'sending', 'retrying') then not m.scheduled and r.finished_at < now() - interval '1 minute'
      else true
    end
  );
end $$;

create function has_bad_file(files jsonb) returns boolean language sql immutable as $$
  select files @> '[{"state": "missing"}]' or files @> '[{"state": "empty"}]'
$$;

create function status_of(r runs) returns text language sql stable as $$
  select case
    when r.status = 'running' and r.deadline < now() then 'overdue'
    when r.status not in ('complete', 'partial', 'unverified') or r.awaited = '{}' and not has_bad_file(r.files) then r.status
    when cardinality(ghosts_of(r)) > 0 then 'ghost'
    else r.status
  end
$$;

create function budget_passed(r runs) returns text language sql stable as $$
  select case
    when r.steps > r.max_steps then 'steps'
    when r.cost > r.max_cost then 'cost'
    when now() > r.started_at + r.max_time then 'time'
  end
$$;

-- It left something for the next run to carry on from.
create function was_interrupted(r runs) returns boolean language sql immutable as $$
  select r.status not in ('complete', 'unverified') and (r.checkpoint is not null or r.handoff is not null)
$$;

create function started_over(r runs) returns boolean language sql stable as $$
  select not r.resumed and exists (select from runs p where p.id = r.follows and p.checkpoint is not null and was_interrupted(p))
$$;

create function run_json(r runs) returns json language plpgsql stable as $$
begin
  return (
    select json_build_object(
      'id', r.id, 'number', r.number, 'task', t.name, 'status', status_of(r), 'why', r.why, 'trigger', r.trigger,
      'producer', json_build_object('agent', a.name, 'job', r.job, 'commit', r.commit, 'host', r.host),
      'startedAt', iso(r.started_at), 'deadline', iso(r.deadline), 'finishedAt', iso(r.finished_at),
      'steps', r.steps, 'cost', r.cost,
      'budget', json_build_object('steps', r.max_steps, 'cost', r.max_cost, 'timeMs', milliseconds(r.max_time)),
      'stop', case when r.status = 'running' then budget_passed(r) else r.stopped_by end,
      'checkpoint', r.checkpoint, 'handoff', r.handoff, 'resumed', r.resumed, 'startedOver', started_over(r),
      'previous', (
        select json_build_object('id', p.id, 'checkpoint', p.checkpoint, 'handoff', p.handoff)
        from runs p where p.id = r.follows and was_interrupted(p)
      ),
      'exitCode', r.exit_code, 'receipt', r.receipt, 'tail', r.tail, 'files', r.files, 'ghosts', ghosts_of(r)
    )
    from tasks t join agents a on a.id = t.agent_id where t.id = r.task_id
  );
end $$;

create function own_run(agent integer, run uuid) returns runs language plpgsql stable as $$
declare
  found_run runs;
begin
  select r.* into found_run from runs r join tasks t on t.id = r.task_id where r.id = run and t.agent_id = coalesce(agent, t.agent_id);
  if not found then
    perform refuse('not_found', format('There is no run %s.', run), 'See the ids: outbox run list');
  end if;
  return found_run;
end $$;

create function read_run(agent integer, run uuid) returns json language sql stable security definer as $$
  select run_json(own_run(agent, run))
$$;

create function list_runs(agent integer, agent_name text, task_name text, wanted text, before bigint, most integer)
returns json[] language plpgsql stable security definer as $$
declare
  ids integer[] := array(
    select t.id from tasks t join agents a on a.id = t.agent_id
    where a.id = coalesce(agent, a.id) and a.name = coalesce(agent_name, a.name) and t.name = coalesce(task_name, t.name)
  );
begin
  return array(
    select run_json(r) from (
      select r from runs r
      where r.number < coalesce(before, 9e18::bigint) and (coalesce(agent::text, agent_name, task_name) is null or r.task_id + 0 = any (ids))
        and (wanted is null or status_of(r) = wanted)
      order by r.number desc limit most
    ) as page
  );
end $$;

-- What is worth checking again: each task's latest run, and those whose files were wrong.
create function runs_to_verify(agent integer) returns json[] language sql stable security definer as $$
  select array(
    select run_json(r) from tasks t, lateral (
      select t.latest_run union (select id from runs where task_id = t.id and suspect order by finished_at desc limit 20)
    ) as picked (id) join runs r using (id)
    where t.agent_id = coalesce(agent, t.agent_id) and (r.files <> '[]' or r.suspect) order by r.number
  )
$$;

create function task_json(t tasks) returns json language sql stable as $$
  select json_build_object(
    'name', t.name, 'agent', (select name from agents where id = t.agent_id),
    'requireReceipt', t.require_receipt, 'oftenIdle', t.often_idle, 'haltAfter', t.halt_after, 'haltedAt', iso(t.halted_at),
    'latest', (select json_build_object('id', id, 'status', status_of(r), 'at', iso(finished_at)) from runs r where id = t.latest_run)
  )
$$;

create function list_tasks(agent integer) returns json[] language sql stable security definer as $$
  select array(select task_json(t) from tasks t where agent_id = coalesce(agent, agent_id) order by halted_at is null, name)
$$;

create function question_json(q questions) returns json language sql stable as $$
  select json_build_object(
    'id', q.id, 'agent', (select name from agents where id = q.agent_id), 'run', q.run_id,
    'task', (select t.name from runs r join tasks t on t.id = r.task_id where r.id = q.run_id),
    'question', q.question, 'askedAt', iso(q.asked_at),
    'answer', q.answer, 'answeredBy', q.answered_by, 'answeredAt', iso(q.answered_at)
  )
$$;

-- Those that wait, then the last two weeks' answers.
create function list_questions(agent integer) returns json[] language sql stable security definer as $$
  select array(
    select question_json(q) from questions q where answer is null and agent_id = coalesce(agent, agent_id) order by id
  ) || array(
    select question_json(q) from questions q where answered_at > now() - interval '14 days' and agent_id = coalesce(agent, agent_id)
    order by answered_at desc limit 20
  )
$$;

-- Each task's newest run if it is open or was interrupted, and its oldest if that is overdue.
create function unfinished_runs(agent integer) returns json[] language sql stable security definer as $$
  select array(
    select run_json(r) from (
      select r from tasks t, lateral (
        (select id from runs where task_id = t.id order by number desc limit 1)
        union (select id from runs where task_id = t.id and status = 'running' order by deadline limit 1)
      ) as picked join runs r using (id)
      where t.agent_id = agent and (r.status = 'running' or was_interrupted(r)) order by r.number desc limit 20
    ) as page
  )
$$;

-- An agent's latest messages that are waiting or have failed. It starts from the few that are so, not from all of its own.
create function unsettled_messages(agent integer) returns json[] language sql stable security definer as $$
  select array(
    select json_build_object(
      'id', m.id, 'state', m.state, 'to', d.recipients[1], 'subject', d.envelope ->> 'subject',
      'reason', m.reasons[array_position(m.fates, m.state)] ->> 'message'
    )
    from (
      (select id from messages where state in ('queued', 'retrying') and agent_id = agent order by account_id, priority limit 20)
      union (select id from messages where fates && '{dead,unconfirmed,bounced}' and discarded_at is null and agent_id = agent
             order by id desc limit 20)
      union select id from unnest('{draft,held,blocked,sending}'::state[]) as wanted, lateral (
        select id from messages where state = wanted and state not in ('queued', 'retrying', 'sent', 'delivered') and agent_id = agent
        order by id desc limit 20
      ) as latest
    ) as picked join messages m using (id) join drafts d using (id)
    order by m.id desc
  )
$$;

call allow('api', 'read_run', 'list_runs', 'runs_to_verify', 'list_tasks', 'list_questions', 'unfinished_runs', 'unsettled_messages');
