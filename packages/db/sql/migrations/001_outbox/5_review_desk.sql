-- One-time sign-in links, and the browser sessions that they or a token open.
create table operator_passes (
  secret_hash bytea primary key,
  kind text not null check (kind in ('link', 'session')),
  operator_id integer not null references operators,
  -- The operator's token when the pass was made, so that rotating the token ends the pass.
  token_hash bytea not null,
  expires_at timestamptz not null
);
create index on operator_passes (expires_at);

-- A recipient whom an operator replaced, and the message that went out instead.
create table corrections (
  original_id uuid not null,
  -- In drafts.recipients.
  position integer not null,
  replacement_id uuid not null,
  primary key (original_id, position)
);
create index on corrections (replacement_id);
