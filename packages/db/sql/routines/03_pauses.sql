-- No pause stops the outbox's own mail to its operator.
create function is_paused(account integer, agent integer) returns boolean language plpgsql stable as $$
begin
  return agent <> 0 and exists (
    select from pauses where coalesce(account_id, account) = account and coalesce(agent_id, agent) = agent
  );
end $$;

create view pause_views as
select (select name from accounts where id = account_id) as account, (select name from agents where id = agent_id) as agent,
       actor, note, since
from pauses;

-- An account's name covers both of its channels.
create function set_paused(paused boolean, account_name text, agent_name text, actor text, note text)
returns void language plpgsql security definer as $$
declare
  agent integer := (select id from agents where name = agent_name and id > 0);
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

call allow('api', 'set_paused', 'pause_views');
