-- A relay names what it holds, so that a claim whose answer it never saw runs out.
create function renew_leases(ids uuid[], attempts integer[], lease interval) returns void language sql security definer as $$
  update messages set lease_until = now() + lease where id = any (array(
    select m.id from unnest(ids, attempts) as held (id, attempt) join messages m using (id)
    where m.open_attempt = held.attempt
    for no key update of m skip locked
  ))
$$;

-- The mark is read under the row's lock, so a mark and a recovery cannot both win.
create function recover_leases(actor text) returns integer language plpgsql security definer as $$
declare
  marked uuid[];
  unmarked uuid[];
begin
  select array_agg(id) filter (where handed_off_at is not null), array_agg(id) filter (where handed_off_at is null)
  into marked, unmarked
  from (
    select id, handed_off_at from messages where state = 'sending' and lease_until < now() for no key update skip locked
  ) as lost;
  if marked is not null then
    update messages set tries = tries + 1 where id = any (marked);
    perform move(marked, '{sending}', 'unconfirmed',
      reason('relay_lost', 'The relay handed it to the provider and then fell silent.'), actor, 'recovered');
  end if;
  if unmarked is not null then
    update messages set open_attempt = null where id = any (unmarked);
    perform move(unmarked, '{sending}', 'queued', null, actor, 'recovered');
  end if;
  return coalesce(cardinality(marked || unmarked), 0);
end $$;

create function expire_messages(actor text) returns integer language plpgsql security definer as $$
declare
  expired uuid[] := array(
    select id from messages
    where fates && '{draft,held,queued,retrying}' and state <> 'unconfirmed' and expires_at <= now()
    order by expires_at limit 2000 for no key update skip locked
  );
  unanswered uuid[];
begin
  if cardinality(expired) > 0 then
    unanswered := array(select id from messages where id = any (expired) and state = 'held');
    perform move(unanswered, '{held}', 'dead', reason('hold_expired', 'Nobody approved it before its expiry.'), actor, 'expired');
    perform move(array(select unnest(expired) except select unnest(unanswered)), '{draft,queued,retrying}', 'dead',
      reason('expired', 'It was not sent before its expiry.'), actor, 'expired');
  end if;
  return cardinality(expired);
end $$;

create function tidy_up() returns void language sql security definer as $$
  delete from rate_slots where free_at < now();
  delete from relays where coalesce(beat_at, started_at) < now() - interval '7 days';
  -- The daily limit looks back 24 hours.
  delete from usage where hour < now() - interval '2 days';
  delete from operator_passes where expires_at < now();
$$;

-- The event is `start`, `beat` or `stop`.
create function record_relay(relay uuid, relay_name text, served integer[], beat_period interval, event text)
returns void language plpgsql security definer as $$
begin
  insert into relays (id, name, account_ids, period) values (relay, relay_name, served, beat_period) on conflict do nothing;
  if event = 'beat' then
    update relays set beat_at = now() where id = relay;
  elsif event = 'stop' then
    update relays set stopped_at = now() where id = relay;
  end if;
end $$;

call allow('relay', 'renew_leases', 'recover_leases', 'expire_messages', 'tidy_up', 'record_relay');
