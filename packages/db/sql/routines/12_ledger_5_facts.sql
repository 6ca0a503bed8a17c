-- What health and the audit know of the ledger. Each reads a bounded number of rows for each task.

-- The last five things that are on record for a run's task, oldest first.
create function last_lines(r runs) returns json[] language sql stable as $$
  select array(
    select json_build_object('at', iso(at), 'text', line) from (
      (select at, coalesce(line, format('tool %s (%s)', call ->> 'tool', call ->> 'action')) as line from journal
       where run_id = r.id and agent_id = (select agent_id from tasks where id = r.task_id) order by id desc limit 5)
      union all
      select event.* from (select * from runs where task_id = r.task_id and number <= r.number order by number desc limit 5) as p,
      lateral (values
        (p.started_at, format('claimed %s', left(p.id::text, 8))),
        (p.checkpoint_at, format('checkpoint of %s: %s', left(p.id::text, 8), left(p.checkpoint, 200))),
        (p.finished_at, format('resolved %s: %s', left(p.id::text, 8), p.status))
      ) as event (at, line) where event.at is not null
      order by at desc limit 5
    ) as latest order by at
  )
$$;

create function task_facts() returns json[] language sql stable as $$
  select array(
    select json_build_object(
      'name', t.name, 'agent', (select name from agents where id = t.agent_id),
      'haltedAt', iso(t.halted_at), 'haltAfter', t.halt_after, 'idleStreak', case when t.often_idle then 0 else t.idle_streak end,
      'latest', case when latest.id is not null then json_build_object(
        'id', latest.id, 'status', latest.status, 'why', latest.why, 'finishedAt', iso(latest.finished_at),
        'issues', coalesce(latest.receipt -> 'issues', '[]'), 'evidence', latest.receipt -> 'evidence' -> -1
      ) end,
      'isProbe', coalesce(latest.trigger = 'probe', false), 'wentWrong', seen.went_wrong, 'overdue', seen.overdue, 'ghosts', seen.ghosts
    )
    from tasks t left join runs latest on latest.id = t.latest_run, lateral (
      select coalesce(latest.went_wrong and latest.finished_at > t.cleared_at, false) as went_wrong, array(
        select json_build_object(
          'id', id, 'number', number, 'startedAt', iso(started_at), 'deadline', iso(deadline),
          'lines', case when row_number() over (order by deadline desc) = 1 then last_lines(r) else '{}' end
        )
        from runs r where task_id = t.id and status = 'running' and deadline < now() order by deadline desc limit 20
      ) as overdue, array(
        select json_build_object('id', id, 'number', number, 'finishedAt', iso(finished_at), 'ghosts', ghosts)
        from (select *, ghosts_of(r) as ghosts from runs r where task_id = t.id and suspect order by finished_at desc limit 20) as suspects
        where cardinality(ghosts) > 0
      ) as ghosts
      offset 0
    ) as seen
    where seen.went_wrong or cardinality(seen.overdue) > 0 or cardinality(seen.ghosts) > 0 or t.halted_at is not null
      or t.idle_streak > 0 and not t.often_idle or latest.trigger = 'probe'
    order by t.id
  )
$$;

-- Drafts of the last day that a decision's kinds refused, apart from those that were waiting when it was locked.
create function kind_refusals() returns json[] language sql stable as $$
  with blocks as materialized (
    select h.at, m.kind, m.created_at, m.agent_id from (
      select * from history where state = 'blocked' and at > now() - interval '24 hours' order by at desc limit 2000
    ) as h join drafts m on m.id = h.message_id
    where h.reason ->> 'code' = 'forbidden_kind'
  )
  select array(
    select json_build_object('subject', d.subject, 'times', (array_agg(iso(b.at) order by b.at desc))[:20], 'last', (array_agg(
      json_build_object('by', 'agent:' || (select name from agents where id = b.agent_id), 'target', 'a message of kind ' || b.kind)
      order by b.at desc
    ))[1])
    from decisions d join blocks b on b.kind = any (d.kinds) and b.created_at >= d.locked_at
    where d.kinds <> '{}' and d.lifted_at is null group by d.id
  ) where forbidden_kinds() <> '{}'
$$;

create function ledger_facts() returns json language sql stable as $$
  select json_build_object(
    'taskCount', (select count(*) from tasks),
    'tasks', task_facts(),
    'questions', array(select question_json(q) from questions q where answer is null order by id),
    'denials', array(select entry_json(j) from journal j where denied and at > now() - interval '24 hours' order by at desc limit 20),
    'refusals', array(
      select json_build_object('subject', subject, 'last', last_refusal, 'times', array(
        select iso(at) from unnest(refused_at) as at where at > now() - interval '24 hours'
      )) from decisions where lifted_at is null and refused_at[1] > now() - interval '24 hours'
    ) || kind_refusals(),
    'changes', array(
      select json_build_object(
        'subject', subject, 'lockedAt', iso(locked_at), 'lockedBy', actor, 'liftedAt', iso(lifted_at), 'liftedBy', lifted_by
      ) from decisions where coalesce(lifted_at, locked_at) > now() - interval '7 days' order by coalesce(lifted_at, locked_at) desc limit 200
    )
  )
$$;

insert into fact_sources values ('ledger', 'ledger_facts');

create function audit_facts(span interval) returns json language sql stable security definer as $$
  select json_build_object(
    'since', iso(now() - span),
    -- Of each task's latest 200 runs. Older ones than `span` count only towards the share of failed assertions.
    'tasks', array(
      select json_build_object('name', t.name, 'agent', (select name from agents where id = t.agent_id)) ::jsonb || to_jsonb(tally)
      from tasks t, lateral (
        select
          count(*) filter (where recent) as runs,
          count(*) filter (where recent and verdict in ('overdue', 'abandoned')) as unresolved,
          count(*) filter (where recent and verdict = 'unverified') as unverified,
          count(*) filter (where recent and verdict = 'ghost') as ghosts,
          count(*) filter (where recent and verdict = 'failed') as failed,
          count(*) filter (where recent and over_budget) as "overBudget",
          count(*) filter (where recent and restarted) as "startedOver",
          count(*) filter (where recent and uncertain) as uncertain,
          count(*) filter (where has_receipt) as receipts,
          count(*) filter (where verdict = 'assertion_failed') as "failedAssertions",
          (array_agg(has_budget order by number desc))[1] as "hasBudget",
          bool_and(is_probe) as "isProbe"
        from (
          select number, started_at > now() - span as recent, status_of(r) as verdict, stopped_by is not null as over_budget,
            follows is not null and started_over(r) as restarted, receipt is not null as has_receipt,
            coalesce((receipt -> 'uncertain')::boolean, false) as uncertain,
            num_nonnulls(max_steps, max_cost, max_time) > 0 as has_budget, trigger is not distinct from 'probe' as is_probe
          from runs r where task_id = t.id order by number desc limit 200
        ) as latest
      ) as tally
      where tally.runs > 0 order by t.name
    ),
    'uncertain', array(select entry_json(j) from journal j where uncertain and at > now() - span order by at desc limit 100),
    'denied', array(select entry_json(j) from journal j where denied and at > now() - span order by at desc limit 100),
    'retried', array(
      select json_build_object('id', id, 'tries', tries, 'state', state)
      from (select id, tries, state, changed_at from messages order by id desc limit 50000) as latest
      where tries >= 3 and changed_at > now() - span order by tries desc limit 100
    )
  )
$$;

call allow('api', 'audit_facts');
call allow('watchdog', 'audit_facts');
