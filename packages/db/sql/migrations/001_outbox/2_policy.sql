-- What operators have decided about who may be written to, and how often. Each agent's own policy is on `agents`.

-- The rate gate allows each recipient `most` messages of a kind in each `per`.
create table kinds (
  name text primary key,
  most integer not null check (most > 0),
  per interval not null check (per > '0'),
  outside_cap boolean not null default false,
  granted_only boolean not null default false,
  needs_thread boolean not null default false,
  priority priority,
  lifetime interval,
  secret boolean not null default false
);
-- 22 hours lets a daily job pass despite jitter and clock changes.
insert into kinds values
  ('general', 1, '22 hours', false, false, false, null, null, false),
  ('reply', 10, '24 hours', true, true, true, null, null, false),
  ('otp', 5, '1 hour', true, true, false, 'high', '10 minutes', true);

-- The same, for all kinds together. Locking this table is also how admissions take turns.
create table overall_cap (
  only_row boolean primary key default true check (only_row),
  most integer not null check (most > 0),
  per interval not null check (per > '0')
);
insert into overall_cap (most, per) values (5, '24 hours');

create table exemptions (
  address text primary key,
  actor text not null,
  since timestamptz not null default now()
);

create table suppressions (
  -- Lookups go by the hash, so that a suppression outlives the erasure of its address.
  address_hash bytea primary key,
  address text,
  reason jsonb not null,
  actor text not null,
  since timestamptz not null default now()
);

-- How many messages were admitted, by the hour in which they are due.
create table usage (
  agent_id integer not null,
  channel channel not null,
  hour timestamptz not null,
  total integer not null,
  primary key (agent_id, channel, hour)
) with (fillfactor = 50);
