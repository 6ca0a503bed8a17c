-- Work that an agent does again and again. Its monitor, if it has one, has its name as the slug.
create table tasks (
  id integer primary key generated always as identity,
  agent_id integer not null references agents,
  name text not null,
  require_receipt boolean not null default false,
  often_idle boolean not null default false,
  -- 0 is never.
  halt_after integer not null default 0,
  halted_at timestamptz,
  -- The run that finished last.
  latest_run uuid,
  idle_streak integer not null default 0,
  -- An operator has dealt with whatever happened before this.
  cleared_at timestamptz not null default '-infinity',
  unique (agent_id, name)
) with (fillfactor = 70);

create table runs (
  -- Chosen by the caller, so that a claim can be repeated.
  id uuid primary key,
  number bigint not null generated always as identity unique,
  task_id integer not null references tasks,
  trigger text,
  job text,
  commit text,
  host text,
  started_at timestamptz not null,
  deadline timestamptz not null,

  steps integer not null default 0,
  cost numeric not null default 0,
  max_steps integer,
  max_cost numeric,
  max_time interval,
  checkpoint text,
  checkpoint_at timestamptz,
  -- The interrupted run before it, and whether it took up that one's checkpoint.
  follows uuid,
  resumed boolean not null default false,

  finished_at timestamptz,
  status text not null default 'running'
    check (status in ('running', 'complete', 'partial', 'assertion_failed', 'failed', 'unverified', 'abandoned')),
  why text,
  -- It counts towards a halt, and alarms while it is its task's latest.
  went_wrong boolean not null default false,
  exit_code integer,
  stopped_by text,
  handoff text,
  receipt jsonb,
  tail text,
  -- The claimed files, as last seen: [{path, state}].
  files jsonb not null default '[]',
  -- The claimed messages, by id or recipient, that are not yet known to have a receipt.
  awaited text[] not null default '{}',
  -- Its claims are to be looked at on each pass.
  suspect boolean not null default false,

  check ((finished_at is null) = (status = 'running'))
) with (fillfactor = 90);
create index on runs (task_id, number);
create index on runs (started_at);
create index runs_open on runs (task_id, deadline) where status = 'running';
create index runs_suspect on runs (task_id, finished_at) where suspect;

create table questions (
  id integer primary key generated always as identity,
  agent_id integer not null references agents,
  run_id uuid references runs on delete set null,
  question text not null,
  asked_at timestamptz not null default now(),
  answer text,
  answered_by text,
  answered_at timestamptz
);
create index on questions (run_id);
create index questions_open on questions (agent_id, id) where answer is null;
create index questions_answered on questions (agent_id, answered_at) where answered_at is not null;

-- Ship-log lines, and tool calls.
create table journal (
  id bigint primary key generated always as identity,
  at timestamptz not null default now(),
  -- Null if an operator wrote it.
  agent_id integer,
  author text not null,
  project text not null,
  -- No foreign key: a job that began while the API was down writes before its run is claimed.
  run_id uuid,
  line text,
  uncertain boolean not null default false,
  call jsonb,
  denied boolean not null default false,
  check ((line is null) <> (call is null))
);
create index on journal (at);
create index on journal (project, id);
create index on journal (run_id, id) where run_id is not null;
create index journal_uncertain on journal (at) where uncertain;
create index journal_denied on journal (at) where denied;

create trigger append_only before update or truncate on journal execute function refuse_rewrite();
