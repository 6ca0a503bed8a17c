-- A run's life. Whatever changes a run locks its task first.

-- What `settings` leaves out stays as it is.
create function save_task(agent integer, task_name text, settings jsonb) returns tasks language plpgsql as $$
declare
  t tasks;
begin
  if not exists (select from tasks where agent_id = agent and name = task_name) then
    if (select count(*) from tasks where agent_id = agent) >= 2000 then
      perform refuse('too_large', 'An agent may have 2,000 tasks.', 'Name the task after the work, with no date or id in it.');
    end if;
    insert into tasks (agent_id, name) values (agent, task_name) on conflict do nothing;
  end if;
  update tasks set
    require_receipt = coalesce((settings -> 'requireReceipt')::boolean, require_receipt),
    often_idle = coalesce((settings -> 'oftenIdle')::boolean, often_idle),
    halt_after = coalesce((settings -> 'haltAfter')::integer, halt_after)
  where agent_id = agent and name = task_name returning * into t;
  return t;
end $$;

create function find_task(agent integer, agent_name text, task_name text) returns tasks language plpgsql stable as $$
declare
  matches tasks[] := array(
    select t from tasks t join agents a on a.id = t.agent_id
    where t.name = task_name and a.id = coalesce(agent, a.id) and a.name = coalesce(agent_name, a.name)
  );
begin
  if matches = '{}' then
    perform refuse('not_found', format('There is no task called %s.', task_name), 'See the names: outbox task list');
  elsif cardinality(matches) > 1 then
    perform refuse('invalid', format('Several agents have a task called %s.', task_name), 'Name the agent too, as AGENT/TASK.');
  end if;
  return matches[1];
end $$;

create function set_task(agent integer, agent_name text, task_name text, settings jsonb)
returns json language sql security definer as $$
  select task_json(save_task(agent_id, name, settings)) from find_task(agent, agent_name, task_name)
$$;

-- Ends a halt, and every alarm about what the task has done so far.
create function clear_task(agent_name text, task_name text, actor text) returns json language plpgsql security definer as $$
declare
  t tasks := find_task(null, agent_name, task_name);
begin
  update tasks set halted_at = null, idle_streak = 0, cleared_at = now() where id = t.id returning * into t;
  update runs set status = 'abandoned', finished_at = now(), why = format('It never reported, and %s closed it.', actor)
  where task_id = t.id and status = 'running' and deadline < now();
  update runs set suspect = false where task_id = t.id and suspect;
  perform pg_notify('outbox_review', '');
  return task_json(t);
end $$;

-- A cleared task's monitor starts afresh, or it would alarm about the same runs, and those that a halt prevented.
create function excuse_monitor(monitor integer, next_due timestamptz) returns void language sql security definer as $$
  update monitors set failing_since = null, due_at = case when due_at < now() then next_due else due_at end where id = monitor
$$;

-- A run that is overdue counts as a failure: one that was killed never says so.
create function halts(task integer) returns boolean language plpgsql as $$
begin
  update tasks t set halted_at = now()
  where id = task and halted_at is null and halt_after > 0 and halt_after = (
    select count(*) filter (where went_wrong or status_of(r) in ('overdue', 'ghost')) from (
      select r, went_wrong from runs r
      where task_id = task and coalesce(finished_at, deadline) > t.cleared_at and (status <> 'running' or deadline < now())
      order by number desc limit t.halt_after
    ) as latest
  );
  if found then
    perform pg_notify('outbox_review', '');
  end if;
  return (select halted_at is not null from tasks where id = task);
end $$;

create function resume_run(run uuid) returns void language sql as $$
  with resumed as (
    update runs r set resumed = true, checkpoint = coalesce(r.checkpoint, p.checkpoint)
    from runs p where r.id = run and p.id = r.follows returning p.id
  )
  update runs set status = 'abandoned', finished_at = now(), went_wrong = true, why = format('It never reported, and run %s resumed it.', run)
  where id = (select id from resumed) and status = 'running' and deadline < now()
$$;

-- Null if the task is halted. That is no refusal, since the halt may have begun just now, and has to commit.
create function start_run(agent integer, claim jsonb) returns json language plpgsql security definer as $$
declare
  t tasks := save_task(agent, claim ->> 'task', claim);
  run uuid := claim ->> 'id';
  began timestamptz := now() - (claim -> 'elapsedMs')::bigint * interval '1 millisecond';
  most_time interval := (claim -> 'maxTime')::bigint * interval '1 millisecond';
  owner integer := (select task_id from runs where id = run);
begin
  perform commit_durably();
  if owner <> t.id then
    perform refuse('key_conflict', 'This id already belongs to a run of another task.', 'Give each run a new id.');
  elsif owner is null then
    -- A job that is already under way is recorded even so.
    if halts(t.id) and began = now() then
      return null;
    end if;
    insert into runs (id, task_id, trigger, job, commit, host, started_at, deadline, max_steps, max_cost, max_time, follows)
    values (
      run, t.id, claim ->> 'trigger', claim ->> 'job', claim ->> 'commit', claim ->> 'host', began,
      began + coalesce((claim -> 'timeout')::bigint * interval '1 millisecond', greatest('30 minutes', most_time + '1 minute')),
      (claim -> 'maxSteps')::integer, (claim -> 'maxCost')::numeric, most_time,
      (select case when was_interrupted(r) then id end from runs r where task_id = t.id order by number desc limit 1)
    );
    perform resume_run(run) where (claim -> 'resume')::boolean;
  end if;
  return read_run(agent, run);
end $$;

create function lock_run(agent integer, run uuid) returns runs language plpgsql as $$
begin
  perform from tasks where id = (select task_id from own_run(agent, run)) for no key update;
  return own_run(agent, run);
end $$;

-- Steps and cost are added to what it has used.
create function advance_run(agent integer, run uuid, progress jsonb) returns json language plpgsql security definer as $$
begin
  if (lock_run(agent, run)).status <> 'running' then
    perform refuse('wrong_state', format('Run %s is already over.', run), 'Start another: outbox run start TASK');
  end if;
  update runs set
    steps = least(steps + coalesce((progress -> 'steps')::integer, 0), 1000000000),
    cost = cost + coalesce((progress -> 'cost')::numeric, 0),
    checkpoint = coalesce(progress ->> 'checkpoint', checkpoint),
    checkpoint_at = case when progress ? 'checkpoint' then now() else checkpoint_at end
  where id = run;
  perform resume_run(run) where (progress -> 'resume')::boolean;
  return read_run(agent, run);
end $$;

-- Stops asking about the task's claimed messages that have their receipts.
create function settle_claims(t tasks) returns void language sql as $$
  update runs r set (awaited, suspect) = (
    select still, still <> '{}' or has_bad_file(r.files) from (select array(
      select claim from unnest(r.awaited) as claim
      where not exists (select from claimed_message(t.agent_id, claim, r.finished_at) where fate in ('sent', 'delivered'))
    )) as left_over (still)
  )
  where id = any (array(select id from runs where task_id = t.id and suspect order by finished_at desc limit 20)) and awaited <> '{}'
$$;

-- `ending` is core's verdict on the receipt. The first ending stands, so a repeat changes nothing.
-- But a job that resolved its own run may still fail afterwards, which only its wrapper sees.
create function finish_run(agent integer, run uuid, ending jsonb, out ended boolean, out went_wrong boolean, out finished json)
language plpgsql security definer as $$
#variable_conflict use_column
declare
  r runs := lock_run(agent, run);
  t tasks := (select tasks from tasks where id = r.task_id);
begin
  ended := r.status in ('running', 'abandoned');
  if ended then
    perform commit_durably();
    r.steps := greatest(r.steps, (ending -> 'steps')::integer);
    r.cost := greatest(r.cost, (ending -> 'cost')::numeric);
    r.stopped_by := coalesce(ending ->> 'stoppedBy', budget_passed(r));
    r.status := ending ->> 'status';
    r.awaited := array(select jsonb_array_elements_text(ending -> 'messages'));
    update runs set
      finished_at = now(), status = r.status, why = ending ->> 'why', steps = r.steps, cost = r.cost, stopped_by = r.stopped_by,
      exit_code = (ending ->> 'exitCode')::integer, receipt = nullif(ending -> 'receipt', 'null'), tail = ending ->> 'tail',
      handoff = coalesce(ending ->> 'handoff', case when r.stopped_by is not null and r.status <> 'complete' then format(
        'Stopped at its limit on %s, after %s steps and a cost of %s. %s', r.stopped_by, r.steps, r.cost,
        case when checkpoint is null then 'It saved no checkpoint.' else 'Carry on from its checkpoint.' end
      ) end),
      files = ending -> 'files', awaited = r.awaited, suspect = r.awaited <> '{}' or has_bad_file(ending -> 'files'),
      went_wrong = r.status in ('failed', 'assertion_failed') or r.status = 'unverified' and t.require_receipt
        -- Cut off with nothing saved, it has probably hung, and the next run will be no further on.
        or ending ? 'stoppedBy' and checkpoint_at is null and not ending ? 'handoff'
    where id = run returning * into r;

    update tasks set latest_run = run,
      idle_streak = case (ending ->> 'idle')::boolean when true then idle_streak + 1 when false then 0 else idle_streak end
    where id = t.id;
    -- As with monitors: once a killed run has had time to alarm, a later success ends the matter.
    update runs set status = 'abandoned', finished_at = now(), went_wrong = true, why = 'It never reported, and a later run succeeded.'
    where not r.went_wrong and task_id = t.id and status = 'running' and deadline < now() - interval '10 minutes';
  elsif r.exit_code is null and ending ->> 'exitCode' is not null then
    update runs set exit_code = (ending ->> 'exitCode')::integer where id = run;
    ended := not r.went_wrong and ending ->> 'status' in ('failed', 'assertion_failed');
    if ended then
      update runs set status = ending ->> 'status', why = ending ->> 'why', tail = ending ->> 'tail', went_wrong = true
      where id = run returning * into r;
    end if;
  end if;
  perform settle_claims(t), halts(t.id) where ended;
  perform pg_notify('outbox_review', '') where ended and (r.went_wrong or r.suspect);
  went_wrong := r.went_wrong;
  finished := read_run(agent, run);
end $$;

create function verify_run(agent integer, run uuid, seen jsonb) returns json language plpgsql security definer as $$
begin
  if (lock_run(agent, run)).status = 'running' then
    perform refuse('wrong_state', format('Run %s has not finished, so it claims nothing yet.', run), 'Verify it once it has.');
  end if;
  update runs set files = seen, suspect = suspect and awaited <> '{}' or has_bad_file(seen) where id = run and files <> seen;
  perform pg_notify('outbox_review', '') where found;
  return read_run(agent, run);
end $$;

-- Asking the same again while it waits is the same question.
create function escalate(agent integer, run uuid, words text) returns json language plpgsql security definer as $$
declare
  q questions;
begin
  perform commit_durably(), pg_notify('outbox_review', '');
  select * into q from questions where agent_id = agent and answer is null and question = words;
  if not found then
    if (select count(*) from questions where agent_id = agent and answer is null) >= 100 then
      perform refuse('too_large', 'An agent may have 100 unanswered questions.', 'Wait for answers: outbox brief');
    end if;
    -- A question is worth hearing even if its run was never claimed.
    insert into questions (agent_id, run_id, question)
    values (agent, (select r.id from runs r join tasks t on t.id = r.task_id where r.id = run and t.agent_id = agent), words)
    returning * into q;
  end if;
  return question_json(q);
end $$;

create function answer_question(number integer, words text, actor text) returns json language plpgsql security definer as $$
declare
  q questions;
begin
  update questions set answer = words, answered_by = actor, answered_at = now() where id = number returning * into q;
  if not found then
    perform refuse('not_found', format('There is no question %s.', number), 'See the ids: outbox run questions');
  end if;
  perform pg_notify('outbox_review', '');
  return question_json(q);
end $$;

call allow('api', 'set_task', 'clear_task', 'excuse_monitor');
call allow('api', 'start_run', 'advance_run', 'finish_run', 'verify_run', 'escalate', 'answer_question');
