-- Retention walks the messages once, in the order of their ids, so it needs no index of its own.
create table retention_cursor (
  only_row boolean primary key default true check (only_row),
  passed uuid not null
);
insert into retention_cursor (passed) values ('00000000-0000-0000-0000-000000000000');

-- Messages that the walk passed before their time had come.
create table stragglers (
  message_id uuid primary key,
  -- It was not settled before then.
  open_until timestamptz not null
);
create index on stragglers (open_until);

-- The hash of a finding that named a forgotten person. A watchdog copies it again when the incident ends.
alter table incidents add redacted_from text;
