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
