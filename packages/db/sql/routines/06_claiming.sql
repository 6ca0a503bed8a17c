-- Each agent's messages of one priority form a line. This gives the head of each line that may move.
-- It hops along the index from line to line, so a backlog costs nothing.
create function waiting_lines(account integer)
returns table (priority priority, agent_id integer, due_at timestamptz) language sql stable as $$
  with recursive head as (
    (select m.priority, m.agent_id, m.due_at from messages m
     where m.account_id = account and m.state in ('queued', 'retrying')
     order by 1, 2, 3 limit 1)
    union all
    select following.* from head, lateral (
      select m.priority, m.agent_id, m.due_at from messages m
      where m.account_id = account and m.state in ('queued', 'retrying')
        and (m.priority, m.agent_id) > (head.priority, head.agent_id)
      order by 1, 2, 3 limit 1
    ) as following
  )
  select * from head where not is_paused(account, agent_id)
$$;

-- When a claim could next succeed, or nulls if nothing waits.
create function next_due(account integer, out at timestamptz, out in_ms double precision)
language plpgsql stable security definer as $$
begin
  select greatest(
    head.due_at,
    a.resting_until,
    case when a.rate_limit is not null and rate_allowance(a) <= 0 then
      coalesce((select min(free_at) from rate_slots where account_id = account and free_at > now()), now() + a.rate_window)
    end
  ) into at
  from accounts a, (select min(due_at) from waiting_lines(account)) as head (due_at)
  where a.id = account and head.due_at is not null;
  in_ms := milliseconds(at - now());
end $$;

create type claim as (
  id uuid, attempt integer, failures integer, probe boolean, lifetime_ms double precision,
  recipients text[], fates text[], envelope json, body json, body_bytes integer
);

-- Large bodies are left out, and fetched when their turn comes, so that a relay's memory stays bounded.
create function claim_line(
  account integer, rank priority, agent integer, wanted integer, lease interval, actor text, probe boolean
) returns setof claim language plpgsql as $$
declare
  picked uuid[];
  uncleared uuid[];
begin
  select array_agg(id), array_agg(id) filter (where cleared_until < now()) into picked, uncleared from (
    select id, cleared_until from messages
    where account_id = account and priority = rank and agent_id = agent
      and state in ('queued', 'retrying') and due_at <= now() and expires_at > now()
    order by due_at limit wanted for no key update skip locked
  ) as due;
  if uncleared is not null then
    perform screen(id, actor) from unnest(uncleared) as id;
    picked := array(select id from messages where id = any (picked) and cleared_until >= now());
  end if;

  return query
  with claimed as (
    update messages set
      fates = array_replace(array_replace(fates, 'queued', 'sending'), 'retrying', 'sending'),
      attempt = attempt + 1, open_attempt = attempt + 1, handed_off_at = null, lease_until = now() + lease
    where id = any (picked)
    returning id, state, attempt, failures, fates, due_at, expires_at
  ), logged as (
    insert into history (message_id, actor, event, state, attempt) select id, actor, 'claimed', state, attempt from claimed
  )
  select c.id, c.attempt, c.failures, probe, milliseconds(c.expires_at - now()),
         d.recipients, c.fates::text[], d.envelope, case when d.body_bytes <= 65536 then d.body end, d.body_bytes
  from claimed c join drafts d on d.id = c.id and d.id = any (picked)
  order by c.due_at, c.id;
end $$;

-- Takes due messages: higher priorities first, and within a priority an equal share from each agent.
create function claim(account integer, wanted integer, lease interval, actor text)
returns setof claim language plpgsql security definer as $$
declare
  limits accounts;
  probe boolean;
  tier record;
  turns integer[];
  share integer;
  taken integer;
begin
  select * into limits from accounts where id = account;
  if limits.trouble is not null or limits.rate_limit is not null then
    select * into limits from accounts where id = account for no key update;
    if limits.resting_until > now() then
      return;
    end if;
    wanted := least(wanted, rate_allowance(limits), case when limits.trouble is not null then 1 end);
  end if;
  probe := limits.trouble is not null;
  perform commit_durably();

  -- Random order keeps it fair when there are more lines than places. A probe ignores priority as well,
  -- or one urgent message that upsets the provider would be every probe.
  for tier in
    select priority, array_agg(agent_id order by random()) as agents
    from waiting_lines(account) where due_at <= now()
    group by priority order by case when probe then random() end, priority
  loop
    turns := tier.agents;
    while wanted > 0 and cardinality(turns) > 0 loop
      share := ceil(wanted::real / cardinality(turns));
      return query select * from claim_line(account, tier.priority, turns[1], share, lease, actor, probe);
      get diagnostics taken = row_count;
      wanted := wanted - taken;
      turns := turns[2:] || case when taken = share then turns[1:1] end;
      if probe and taken > 0 then
        perform book_next_probe(account);
      end if;
    end loop;
  end loop;
end $$;

create function claimed_body(message uuid) returns json language sql stable security definer as $$
  select body from drafts where id = message
$$;

call allow('relay', 'next_due', 'claim', 'claimed_body');
