-- What providers say after the hand-off. A mail that was accepted under its own Message-ID has no row here.

-- An attempt that is in doubt, or that the provider knows by an id of its own.
create table follow_ups (
  message_id uuid not null,
  attempt integer not null,
  account_id integer not null,
  handed_off_at timestamptz not null,
  -- A text's SID, or the part before the @ of a Message-ID that replaced ours. Null while in doubt.
  provider_id text,
  -- How far a text's status has come, from 0 (accepted) to 3 (final).
  stage smallint not null default 0,
  -- The evidence that ended the doubt.
  settled_by text,
  checks integer not null default 0,
  -- Null once there is nothing more to ask.
  check_at timestamptz,
  check_until timestamptz not null default now() + interval '72 hours',
  primary key (message_id, attempt)
);
create index on follow_ups (provider_id) where provider_id is not null;
create index on follow_ups (account_id, check_at) where check_at is not null;

-- Each attempt's callback token is derived from this, so sending stores none.
create table callback_key (
  only_row boolean primary key default true check (only_row),
  key bytea not null default uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())
);
insert into callback_key default values;

-- Twilio's callbacks as they came, until a relay has checked their signatures.
create table callbacks (
  id bigint primary key generated always as identity,
  message_id uuid not null,
  attempt integer not null,
  account_id integer not null,
  signature text not null,
  form text not null,
  received_at timestamptz not null default now(),
  due_at timestamptz not null default now()
);
create index on callbacks (message_id);

create table rejected_callbacks (
  account_id integer primary key,
  total bigint not null,
  since timestamptz not null,
  latest_at timestamptz not null
);

-- An account for which Twilio has answered none of the latest questions about its texts.
create table failed_polls (
  account_id integer primary key references accounts,
  trouble jsonb not null,
  since timestamptz not null default now(),
  latest_at timestamptz not null default now()
);

-- Mails that may be reports about ours. A relay replaces each with its findings.
create table mail_reports (
  id uuid primary key default gen_random_uuid(),
  raw bytea,
  -- The operator who handed it in. Null if it came from a mailbox.
  actor text,
  findings json,
  received_at timestamptz not null default now(),
  due_at timestamptz not null default now()
);
create index on mail_reports (due_at) where findings is null;
create index on mail_reports (received_at);

-- A report counts once, so reading it again cannot undo an operator's retry or lifted suppression.
create table applied_reports (
  message_id uuid not null,
  fingerprint bytea not null,
  primary key (message_id, fingerprint)
);

create table mailboxes (
  account_id integer primary key references accounts,
  -- Null if the account's relay has no mailbox to read.
  period interval,
  -- The last mail that was read in each folder.
  place jsonb not null default '{}',
  due_at timestamptz not null default now(),
  read_at timestamptz not null default now(),
  trouble jsonb,
  trouble_since timestamptz
);
