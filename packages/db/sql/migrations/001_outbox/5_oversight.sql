-- Whether a dead man's switch outside this host watches the watchdog.
alter table watchdogs add outside_ping text not null default 'unset' check (outside_ping in ('set', 'waived', 'unset'));

-- The latest beat of any API.
create table api_heartbeat (
  only_row boolean primary key default true check (only_row),
  period interval not null,
  beat_at timestamptz not null
);

-- A copy, for operators to read and acknowledge. The truth is each watchdog's state file.
create table incidents (
  id text primary key,
  watchdog_id uuid not null,
  check_id text not null,
  finding jsonb not null,
  opened_at timestamptz not null,
  announced_at timestamptz,
  resolved_at timestamptz,
  -- Rises whenever it takes in something new. An acknowledgement holds only for the round in which it was given.
  round integer not null,
  acknowledged_round integer,
  acknowledgement jsonb
);
create index on incidents (check_id);
create index on incidents (resolved_at);

-- A silence is about a check, so it also covers incidents that open while it lasts.
create table silences (
  check_id text primary key,
  until timestamptz not null,
  actor text not null,
  note text
);

create index history_of_blocks on history (at) where state = 'blocked';
