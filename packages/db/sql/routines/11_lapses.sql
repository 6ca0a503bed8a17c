create function lapse_facts() returns json[] language sql stable as $$
  with recent as materialized (
    select l.*, coalesce(m.slug, t.name) as name, coalesce(m.agent_id, t.agent_id) as agent_id, t.cleared_at
    from lapses l left join monitors m on m.id = l.monitor_id left join tasks t on t.id = l.task_id
    where l.at > now() - interval '7 days'
  )
  select array(
    select json_build_object(
      'kind', case
        when monitor_id is not null then 'monitor'
        when (select trigger from runs where id = run_id) = 'probe' then 'probe'
        else 'task'
      end,
      'agent', (select name from agents where id = agent_id), 'name', name, 'cause', cause,
      'total', total, 'at', iso(at), 'exitCode', exit_code, 'runId', run_id
    )
    from recent r
    -- A task reports to its monitor, and its own lapse says more.
    where r.at > r.cleared_at or r.monitor_id is not null and not exists (
      select from agents a join tasks t on (t.agent_id, t.name) = (a.id, r.name)
      where a.id = coalesce(r.agent_id, a.id) and (r.cause = 'stuck' or r.at <= (
        select at from lapses where (coalesce(monitor_id, 0), coalesce(task_id, 0), cause) = (0, t.id, 'failing')
      ))
    )
    order by cause, at
  )
$$;

insert into fact_sources values ('lapses', 'lapse_facts');
