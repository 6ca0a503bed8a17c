-- Nothing more will be sent, and no operator has anything left to decide.
create function is_settled(m messages) returns boolean language sql immutable as $$
  select not m.fates && '{draft,held,blocked,queued,sending,retrying}' and review_cause(m.fates, m.reasons, m.discarded_at) is null
$$;

-- Lower than every id that is made from then on.
create function first_id_at(at timestamptz) returns uuid language sql immutable as $$
  select rpad(lpad(to_hex(greatest(date_part('epoch', at) * 1000, 0)::bigint), 12, '0'), 32, '0')::uuid
$$;

-- Erases what is left of these messages' content, and says so in their history. The caller has locked them.
create function erase_on_record(ids uuid[], actor text) returns void language plpgsql as $$
begin
  insert into history (message_id, actor, event, state, attempt)
  select m.id, actor, 'content erased', m.state, m.attempt
  from messages m join drafts d on d.id = m.id where m.id = any (ids) and d.erased_at is null;
  perform erase_content(ids);
end $$;

-- Looks at one batch, and erases those that have been settled for `retention`. Returns whether more may be due.
create function erase_old_content(retention interval, most integer, most_bytes integer)
returns boolean language plpgsql security definer as $$
declare
  horizon timestamptz := now() - retention;
  walked uuid;
  candidates uuid[];
  batch uuid[];
  due uuid[];
begin
  select passed into walked from retention_cursor;
  candidates := array(select message_id from stragglers where open_until < horizon order by open_until limit most)
    || array(select id from messages where id > walked and id < first_id_at(horizon) order by id limit most);
  if candidates = '{}' then
    return false;
  end if;
  -- One relay at a time. One that comes second with the same batch repeats it to no effect.
  perform from retention_cursor for update skip locked;
  if not found then
    return false;
  end if;

  batch := array(
    select id from (
      select c.id, sum(d.body_bytes) over (order by c.place) - d.body_bytes as before
      from unnest(candidates) with ordinality as c (id, place) join drafts d on d.id = c.id
    ) as sized where before < most_bytes
  );
  -- Under the row's lock, so that an operator's retry either comes first or is refused.
  due := array(
    select id from messages m where id = any (batch) and is_settled(m) and changed_at < horizon for no key update skip locked
  );
  perform erase_on_record(due, 'retention');
  delete from stragglers where message_id = any (due);
  insert into stragglers
  select id, case when is_settled(m) then greatest(changed_at, horizon) else now() end
  from messages m where id = any (batch) and id <> all (due)
  on conflict (message_id) do update set open_until = excluded.open_until;
  update retention_cursor set passed = greatest(passed, (select id from unnest(batch) as id order by id desc limit 1));
  return cardinality(candidates) >= most or cardinality(batch) < cardinality(candidates);
end $$;

-- An agent's own transaction can stay open for so long that the walk has passed its draft's id before it commits.
create function note_late_drafts() returns trigger language plpgsql as $$
begin
  insert into outbox.stragglers
  select distinct message_id, now() from closed where message_id < (select passed from outbox.retention_cursor)
  on conflict do nothing;
  return null;
end $$;

create trigger note_late_drafts after delete on intake referencing old table as closed execute function note_late_drafts();

call allow('relay', 'erase_old_content', 'fold_state_changes');
