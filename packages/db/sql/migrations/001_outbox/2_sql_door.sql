-- All that an agent's SQL login can reach. Users' own objects may depend on these, so they are never dropped.

-- Drafts as they were written, until a relay has admitted them.
create table intake (
  position bigint primary key generated always as identity,
  message_id uuid not null,
  raw jsonb not null,
  bytes integer not null
) with (autovacuum_vacuum_scale_factor = 0);
create index on intake (message_id);

-- SET ROLE counts, so an application's own login can act as an agent whose role it has been granted.
create view acting_agent as
select id, name from agents
where sql_role = coalesce(nullif(current_setting('role'), 'none'), session_user) and revoked_at is null;

create function enqueue(draft jsonb) returns uuid language plpgsql security definer set search_path = pg_temp as $$
begin
  return outbox_routines.take_in(draft);
end $$;

create view my_messages with (security_barrier) as
select
  m.id, m.state, d.key, d.channel, d.kind, d.recipients, m.fates as recipient_states, d.envelope ->> 'subject' as subject,
  m.reasons[array_position(m.fates, m.state)] as reason, m.receipt, m.tries as attempts, d.run, d.metadata,
  d.created_at, m.due_at, m.expires_at
from drafts d join messages m using (id)
where d.agent_id = (select id from acting_agent);
