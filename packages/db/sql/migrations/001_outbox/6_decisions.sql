-- A decision binds every agent until an operator lifts it. Nothing else about it ever changes.
create table decisions (
  id integer primary key generated always as identity,
  subject text not null,
  reason text not null,
  -- Actions and paths, as globs.
  forbids text[] not null,
  -- Kinds of message.
  kinds text[] not null,
  reconsider text,
  tombstone boolean not null,
  actor text not null,
  locked_at timestamptz not null default now(),
  lifted_at timestamptz,
  lifted_by text,
  lift_note text,
  -- When it refused something: only the latest times, newest first.
  refused_at timestamptz[] not null default '{}',
  refusals integer not null default 0,
  last_refusal jsonb,
  check (kinds = '{}' or actor like 'operator:%')
);
create index decisions_locked on decisions (subject) where lifted_at is null;
create index decisions_on_kinds on decisions (id) where kinds <> '{}' and lifted_at is null;
create index decisions_by_change on decisions (coalesce(lifted_at, locked_at));

-- The rate gate for actions other than messages. A key is shared by all agents.
create table once_gates (
  key text primary key,
  -- The holder's own, so that it can ask again after a lost answer.
  ticket uuid not null,
  actor text not null,
  taken_at timestamptz not null
);
create index on once_gates (taken_at);
