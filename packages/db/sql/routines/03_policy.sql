create function take_admission_turn() returns void language sql as $$
  select pg_advisory_xact_lock('outbox.drafts'::regclass::integer, 0)
$$;

create function cleared_for_now() returns timestamptz language sql stable as $$
  select now() + interval '1 hour'
$$;

create function is_paused(account integer, agent integer) returns boolean language plpgsql stable as $$
begin
  return exists (
    select from pauses where coalesce(account_id, account) = account and coalesce(agent_id, agent) = agent
  );
end $$;

-- Messages that must not be handed over now, and why. An operator's release outranks an earlier revocation.
create view forbidden as
select m.id, reason('agent_revoked', 'The agent was revoked before this was sent.') as why
from messages m join agents a on a.id = m.agent_id
where a.revoked_at > coalesce(m.released_at, '-infinity');

-- Asks policy again about a due message that the caller has locked, and blocks it if the answer is no.
create function screen(message uuid, actor text) returns void language plpgsql as $$
declare
  why jsonb := (select f.why from forbidden f where f.id = message);
begin
  if why is null then
    update messages set cleared_until = cleared_for_now() where id = message;
  else
    perform move(array[message], '{queued,retrying}', 'blocked', why, actor, 'blocked');
  end if;
end $$;

-- After policy has tightened: the mark would stop these messages too, but only once they were on the wire.
create function rescreen_forbidden() returns void language sql security definer as $$
  update messages set cleared_until = '-infinity' where id = any (array(
    select id from messages m
    where state in ('queued', 'retrying') and exists (select from forbidden f where f.id = m.id)
    for no key update skip locked
  ))
$$;

-- An account's name covers both of its channels.
create function set_paused(paused boolean, account_name text, agent_name text, actor text, note text)
returns void language plpgsql security definer as $$
declare
  agent integer := (select id from agents where name = agent_name);
  named integer[] := array(select id from accounts where name = account_name);
begin
  perform commit_durably();
  if agent_name is not null and agent is null then
    perform refuse('not_found', format('There is no agent called %s.', agent_name), 'See the names: outbox agent list');
  elsif account_name is not null and named = '{}' then
    perform refuse('not_found', format('There is no account called %s.', account_name), 'See the names: outbox account list');
  end if;
  if paused then
    insert into pauses select account, agent, actor, note from unnest(coalesce(nullif(named, '{}'), '{null}')) as account
    on conflict do nothing;
    return;
  end if;
  delete from pauses
  where agent_id is not distinct from agent and (account_id = any (named) or account_id is null and account_name is null);
  -- Whoever resumes has probably fixed something, so resting accounts are probed at once.
  update accounts set resting_until = now(), probes = 0 where trouble is not null and name = coalesce(account_name, name);
  perform pg_notify('outbox_due', id::text) from accounts;
end $$;

call allow('api', 'set_paused');
