-- A monitor says when a job's runs are due.
create table monitors (
  id integer primary key generated always as identity,
  -- Null if it is the operators', which every agent's ping key reaches.
  agent_id integer references agents,
  slug text not null,
  period interval,
  cron text,
  time_zone text,
  grace interval not null,
  created_at timestamptz not null default now(),

  -- When the next run should report. Stored, so that no restart moves it and no pass has to read a cron expression.
  due_at timestamptz not null,
  -- The latest success or failure.
  finished_at timestamptz,
  exit_code integer,
  failing_since timestamptz,
  ping_count bigint not null default 0,

  check ((period is null) <> (cron is null) and (cron is null) = (time_zone is null))
) with (fillfactor = 70);
create unique index on monitors (slug, coalesce(agent_id, -1));

-- Runs that have started and not finished. A run that gave no id has the nil UUID.
create table open_runs (
  monitor_id integer not null references monitors on delete cascade,
  run_id uuid not null,
  started_at timestamptz not null default now(),
  primary key (monitor_id, run_id)
);

-- Only each monitor's latest are kept.
create table pings (
  monitor_id integer not null references monitors on delete cascade,
  number bigint not null,
  at timestamptz not null default now(),
  kind text not null check (kind in ('start', 'success', 'fail', 'log')),
  run_id uuid,
  exit_code integer,
  took interval,
  body text,
  primary key (monitor_id, number)
);
