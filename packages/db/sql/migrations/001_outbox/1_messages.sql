-- Tables, and the rules that no writer can break. What changes the rows is in ../../routines.

create type channel as enum ('email', 'sms');
create type priority as enum ('high', 'normal', 'bulk');
create type state as enum (
  'draft', 'held', 'blocked', 'queued', 'sending', 'retrying',
  'sent', 'delivered', 'bounced', 'unconfirmed', 'dead', 'cancelled'
);

create table installation (
  only_row boolean primary key default true check (only_row),
  -- Keeps apart the queues of installations that share a Redis.
  id uuid not null default gen_random_uuid(),
  sandbox boolean not null,
  -- Of the routines that are installed.
  checksum text
);

create table agents (
  id integer primary key generated always as identity,
  name text not null unique,
  token_hash bytea not null,
  ping_key_hash bytea,
  -- Its database login, if it may draft through SQL.
  sql_role text,
  created_at timestamptz not null default now(),
  revoked_at timestamptz,

  daily_mails integer not null default 200,
  daily_texts integer not null default 50,
  approval text not null default 'never' check (approval in ('always', 'new-recipients', 'never')),
  -- Patterns with `*`. With none, it may mail anyone, and text within the sender's country.
  allow text[] not null default '{}',
  granted_kinds text[] not null default '{}',
  waived_checks text[] not null default '{}'
);
-- Partial, so that replacing a token does not wait for an agent's open transaction, whose draft refers to the row.
create unique index on agents (token_hash) where token_hash is not null;
create unique index on agents (ping_key_hash) where ping_key_hash is not null;
create unique index on agents (sql_role) where sql_role is not null;

-- The outbox itself, as the author of its mail to the operator. No token hashes to nothing.
insert into agents (id, name, token_hash) overriding system value values (0, '(outbox)', '');

create table operators (
  id integer primary key generated always as identity,
  name text not null unique,
  token_hash bytea not null unique,
  created_at timestamptz not null default now(),
  revoked_at timestamptz
);

-- Registered by relays. No credential is stored.
create table accounts (
  id integer primary key generated always as identity,
  channel channel not null,
  name text not null,
  sender text not null,
  -- The calling code and, where it is known, the country of a sending number: {1,US}.
  region text[],
  rate_limit integer,
  rate_window interval,
  trouble jsonb,
  trouble_since timestamptz,
  probes integer not null default 0,
  resting_until timestamptz,
  retired_at timestamptz,
  unique (channel, name)
);

-- One row for each recent hand-off on an account that has a rate limit.
create table rate_slots (
  account_id integer not null references accounts,
  free_at timestamptz not null
);
create index on rate_slots (account_id, free_at);

create table relays (
  id uuid primary key,
  name text not null,
  account_ids integer[] not null,
  period interval not null,
  started_at timestamptz not null default now(),
  beat_at timestamptz,
  stopped_at timestamptz
);

create table watchdogs (
  id uuid primary key,
  name text not null,
  period interval not null,
  beat_at timestamptz not null,
  -- Why its alarms reach nobody, or null if they do.
  fault jsonb
);

-- With neither an account nor an agent, it pauses everything.
create table pauses (
  account_id integer references accounts,
  agent_id integer references agents,
  actor text not null,
  note text,
  since timestamptz not null default now(),
  check (account_id is null or agent_id is null)
);
create unique index on pauses (coalesce(account_id, 0), coalesce(agent_id, 0));

-- What an agent wrote. It is apart from `messages` so that a change of state rewrites a narrow row with few indexes.
create table drafts (
  id uuid primary key,
  agent_id integer not null references agents,
  key text,
  -- Null until it is admitted.
  fingerprint bytea,
  -- Of the JSON as written, if it came through SQL.
  raw_fingerprint bytea,
  channel channel not null,
  kind text not null,
  recipients text[] not null,
  -- The recipients in lower case, where that differs. The database's own lower() depends on its locale.
  people text[],
  -- Why it needs approval, which a repeat cannot take back.
  hold jsonb,
  -- A text to another country than its sender's.
  abroad boolean not null default false,
  envelope json not null,
  body json not null,
  body_bytes integer not null,
  run text,
  metadata jsonb,
  created_at timestamptz not null default now(),
  erased_at timestamptz
);
-- Erasing leaves a dead row for each message. By default they would pile up to a fifth of all that was ever drafted.
alter table drafts set (autovacuum_vacuum_scale_factor = 0.02);
-- Large bodies are mostly base64, which is slow to compress and gains little.
alter table drafts alter body set storage external;
create unique index on drafts (key, agent_id) where key is not null;
create index on drafts (fingerprint, created_at);
create index on drafts (raw_fingerprint) where raw_fingerprint is not null;
create index on drafts (agent_id, id);

create table addressees (
  address text not null,
  message_id uuid not null,
  -- In drafts.recipients.
  position smallint not null,
  -- When it took its slot in the rate gate, and as which kind.
  slot_at timestamptz,
  slot_kind text,
  primary key (address, message_id)
);
create index addressees_slots on addressees (address, slot_at) where slot_at is not null;

create table messages (
  id uuid primary key references drafts,
  agent_id integer not null,
  -- 0 until it is admitted.
  account_id integer not null default 0,
  priority priority not null,
  -- Its content is erased once it is settled.
  secret boolean not null default false,

  -- Each recipient's state and reason, in the order of drafts.recipients.
  fates state[] not null,
  reasons jsonb[],
  state state not null generated always as (
    case
      when 'sending' = any (fates) then 'sending'::state
      when 'unconfirmed' = any (fates) then 'unconfirmed'
      when 'retrying' = any (fates) then 'retrying'
      when 'queued' = any (fates) then 'queued'
      when 'dead' = any (fates) then 'dead'
      when 'bounced' = any (fates) then 'bounced'
      when 'held' = any (fates) then 'held'
      when 'blocked' = any (fates) then 'blocked'
      when 'sent' = any (fates) then 'sent'
      when 'delivered' = any (fates) then 'delivered'
      else fates[1]
    end
  ) stored,
  receipt jsonb,
  changed_at timestamptz not null default now(),

  due_at timestamptz not null,
  expires_at timestamptz not null,
  -- Policy's verdict holds until then. After it, a claim asks again.
  cleared_until timestamptz not null default '-infinity',

  -- Rises with every claim, and fences off relays that hold an earlier one.
  attempt integer not null default 0,
  -- The attempt whose failure would still count.
  open_attempt integer,
  accepted_attempt integer,
  lease_until timestamptz,
  -- The hand-off mark of the latest attempt.
  handed_off_at timestamptz,
  -- Positions of recipients who may have a copy from before an operator chose to resend.
  doubted integer[],
  tries integer not null default 0,
  -- The retry budget that is spent.
  failures integer not null default 0,

  -- When an operator last sent it on its way, or closed its review.
  released_at timestamptz,
  discarded_at timestamptz,
  -- The codes of the rules that an operator has released it from.
  waived text[] not null default '{}',

  constraint admitted_before_queued check (account_id <> 0 or fates <@ '{draft,dead,cancelled}'),
  constraint no_receipt_not_sent check (receipt is not null or not fates && '{sent,delivered,bounced}')
) with (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.02);

-- No predicate here follows from another, so stale statistics cannot lead a query to the wrong index.
create index messages_due on messages (account_id, priority, agent_id, due_at) where state in ('queued', 'retrying');
create index messages_expiring on messages (expires_at) where fates && '{draft,held,queued,retrying}';
create index messages_by_state on messages (state, id) where state not in ('queued', 'retrying', 'sent', 'delivered');
create index messages_in_review on messages (id) where fates && '{dead,unconfirmed,bounced}' and discarded_at is null;

-- No foreign key: it would lock the message a second time on every change, and messages are never deleted.
create table history (
  message_id uuid not null,
  position bigint generated always as identity,
  at timestamptz not null default now(),
  actor text not null,
  event text not null,
  state state not null,
  attempt integer not null,
  reason jsonb,
  receipt jsonb,
  primary key (message_id, position)
);

create function refuse_rewrite() returns trigger language plpgsql as $$
begin
  -- Forgetting a person is the one reason to rewrite a record. Disabling the triggers for it would lock out every send.
  if tg_op = 'UPDATE' and current_setting('outbox.forgetting', true) = 'on' then
    return new;
  end if;
  raise exception '% is append-only', tg_table_name using errcode = 'integrity_constraint_violation';
end $$;

create trigger append_only before update or delete or truncate on history execute function refuse_rewrite();

-- A provider's acceptance, however late, is the truth. That is why so many states lead to `sent`.
create function check_change() returns trigger language plpgsql as $$
begin
  if new.attempt < old.attempt or cardinality(new.fates) <> cardinality(old.fates) and old.state <> 'draft' then
    raise exception 'the attempt number only rises, and the recipients are fixed' using errcode = 'check_violation';
  end if;
  for i in 1 .. cardinality(old.fates) loop
    if new.fates[i] <> old.fates[i] and new.fates[i] <> all (
      case old.fates[i]
        when 'sending' then '{sent,retrying,dead,unconfirmed,queued,cancelled}'::outbox.state[]
        when 'queued' then '{sending,blocked,cancelled,dead,unconfirmed,sent}'
        when 'retrying' then '{sending,blocked,cancelled,dead,unconfirmed,sent}'
        when 'draft' then '{queued,held,blocked,dead,cancelled}'
        when 'held' then '{queued,dead,cancelled}'
        when 'blocked' then '{queued,held,cancelled,sent}'
        when 'sent' then '{delivered,bounced}'
        when 'unconfirmed' then '{sent,delivered,bounced,queued,retrying,dead}'
        when 'dead' then '{queued,cancelled,sent}'
        when 'bounced' then '{queued}'
        when 'cancelled' then '{sent}'
        when 'delivered' then '{}'
      end
    ) then
      raise exception 'a message cannot go from % to %', old.fates[i], new.fates[i] using errcode = 'check_violation';
    end if;
  end loop;
  return null;
end $$;

-- No trigger here runs before a row's update: its mere presence would make Postgres lock each row a second time.
create trigger check_change after update of fates, attempt on messages for each row execute function check_change();

-- Notifications only shorten waits: relays and watchdogs also poll.
create function announce_change() returns trigger language plpgsql as $$
begin
  if new.state in ('queued', 'retrying') and new.due_at < now() + interval '10 seconds' then
    perform pg_notify('outbox_due', new.account_id::text);
  end if;
  if new.fates && '{dead,unconfirmed,bounced}' then
    perform pg_notify('outbox_review', '');
  end if;
  return null;
end $$;

create trigger announce_change after insert or update of fates on messages for each row
  when (new.state not in ('sending', 'sent')) execute function announce_change();
