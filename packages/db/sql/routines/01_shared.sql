-- A version 7 UUID (RFC 9562) with sub-millisecond bits: ids sort by age, and new rows share index pages.
create function new_id() returns uuid language sql as $$
  select (lpad(to_hex(micros / 1000), 12, '0') || '7' || lpad(to_hex(micros % 1000 * 4), 3, '0')
          || right(replace(gen_random_uuid()::text, '-', ''), 16))::uuid
  from (select (extract(epoch from clock_timestamp()) * 1000000)::bigint) as clock (micros)
$$;

create function iso(at timestamptz) returns text language sql stable as $$
  select to_char(at at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')
$$;

create function milliseconds(span interval) returns double precision language sql immutable as $$
  select date_part('epoch', span) * 1000
$$;

-- A duration as users write it: 22h, 10m.
create function spoken(span interval) returns text language sql immutable as $$
  select ms / size || unit
  from (select milliseconds(span)::bigint) as total (ms),
       (values ('d', 86400000), ('h', 3600000), ('m', 60000), ('s', 1000), ('ms', 1)) as units (unit, size)
  where ms % size = 0 and (unit <> 'd' or ms > size) order by size desc limit 1
$$;

create function reason(code text, message text) returns jsonb language sql stable as $$
  select jsonb_build_object('code', code, 'message', message)
$$;

-- The caller turns this SQLSTATE into a Refusal.
create function refuse(code text, message text, fix text) returns void language plpgsql as $$
begin
  raise exception using errcode = 'OB001', detail = code, message = message, hint = fix;
end $$;

-- A server tuned for speed must not acknowledge a draft, claim or mark that a crash would take back.
create function commit_durably() returns void language plpgsql as $$
begin
  if current_setting('synchronous_commit') = 'off' then
    perform set_config('synchronous_commit', 'on', true);
  end if;
end $$;

create function default_lifetime(channel channel) returns interval language sql immutable as $$
  select case channel when 'email' then interval '72 hours' else interval '12 hours' end
$$;

-- Giving up on someone who may already have a copy cannot be reported as "not sent".
create function allowing_for_doubt(fate state, doubted boolean) returns state language sql immutable as $$
  select case when doubted and fate in ('dead', 'cancelled', 'blocked') then 'unconfirmed' else fate end
$$;

-- The message's fates and reasons, after the recipients in one of these states move to the target.
create function moved(message messages, these state[], target state, why jsonb)
returns table (fates state[], reasons jsonb[]) language sql immutable as $$
  select
    array_agg(case when fate = any (these) then allowing_for_doubt(target, i = any (message.doubted)) else fate end order by i),
    array_agg(case when fate = any (these) then why else message.reasons[i] end order by i)
  from unnest(message.fates) with ordinality as recipient (fate, i)
$$;

-- `moved`, applied to rows that the caller has locked, and written to their history.
create function move(ids uuid[], these state[], target state, why jsonb, actor text, event text)
returns void language sql as $$
  with changed as (
    update messages m set
      -- Why it was sent on its way is history, not a reason for its state.
      (fates, reasons) = (select * from moved(m, these, target, case when target not in ('queued', 'sent') then why end)),
      changed_at = now()
    where m.id = any (ids)
    returning m.id, m.state, m.attempt, m.receipt
  )
  insert into history (message_id, actor, event, state, attempt, reason, receipt)
  select id, actor, event, state, attempt, why, case when target = 'sent' then receipt end from changed
$$;

create function stamped(receipt jsonb) returns jsonb language sql stable as $$
  select receipt || jsonb_build_object('at', iso(now()))
$$;

-- What a key becomes when it holds the address of a person who is forgotten. Null if it could hold none.
create function forgotten_key(key text) returns text language sql stable as $$
  select case when key !~ '^auto:' and key ~ '@|%40|(\d\D{0,2}){7}' then 'forgotten:' || encode(sha256(convert_to(key, 'UTF8')), 'hex') end
$$;
