-- How many messages are in each state, without counting them. A statement that moves messages appends its net
-- effect here, so no writer waits for a counter. The watchdog folds these rows into `state_tallies`.
create table state_changes (
  at timestamptz not null default now(),
  account_id integer not null,
  state state not null,
  change integer not null
);

-- By the minute for the last day. All that is older shares the minute `-infinity`.
create table state_tallies (
  minute timestamptz not null,
  account_id integer not null,
  state state not null,
  entered bigint not null,
  departed bigint not null,
  latest_at timestamptz not null,
  primary key (minute, account_id, state)
) with (fillfactor = 70);

create function note_state_changes() returns trigger language plpgsql as $$
begin
  if tg_op = 'INSERT' then
    insert into outbox.state_changes (account_id, state, change) select account_id, state, 1 from new_rows;
  else
    insert into outbox.state_changes (account_id, state, change)
    select account_id, state, sum(change)
    from (select account_id, state, 1 from new_rows union all select account_id, state, -1 from old_rows)
      as moved (account_id, state, change)
    group by 1, 2 having sum(change) <> 0;
  end if;
  return null;
end $$;

create trigger note_arrivals after insert on messages
  referencing new table as new_rows execute function note_state_changes();
create trigger note_moves after update on messages
  referencing old table as old_rows new table as new_rows execute function note_state_changes();

-- Why a message waits for an operator, as in `dead:expired`, or null if it does not.
create function review_cause(fates state[], reasons jsonb[], discarded_at timestamptz) returns text language sql immutable as $$
  select case
    when discarded_at is not null or not fates && '{dead,unconfirmed,bounced}' then null
    when fates && '{unconfirmed}' then 'unconfirmed:' || coalesce(reasons[array_position(fates, 'unconfirmed')] ->> 'code', 'unknown')
    when fates && '{dead}' then 'dead:' || coalesce(reasons[array_position(fates, 'dead')] ->> 'code', 'unknown')
    else 'bounced:' || coalesce(reasons[array_position(fates, 'bounced')] ->> 'code', 'unknown')
  end
$$;

create index messages_by_cause on messages (review_cause(fates, reasons, discarded_at), changed_at)
  where review_cause(fates, reasons, discarded_at) is not null;

-- How many wait for each cause, kept in the same way. Folding leaves one row a cause.
create table cause_changes (cause text not null, change bigint not null, folded boolean not null default false);

create function note_cause_change() returns trigger language plpgsql as $$
declare
  was text := outbox.review_cause(old.fates, old.reasons, old.discarded_at);
  becomes text := outbox.review_cause(new.fates, new.reasons, new.discarded_at);
begin
  if was is distinct from becomes then
    insert into outbox.cause_changes select * from (values (was, -1), (becomes, 1)) as moved (cause, change) where cause is not null;
  end if;
  return null;
end $$;

create trigger note_first_cause after insert on messages for each row
  when (new.fates && '{dead,unconfirmed,bounced}') execute function note_cause_change();
create trigger note_cause_change after update of fates, reasons, discarded_at on messages for each row
  when (old.fates && '{dead,unconfirmed,bounced}' or new.fates && '{dead,unconfirmed,bounced}')
  execute function note_cause_change();
