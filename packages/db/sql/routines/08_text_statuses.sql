-- What Twilio says about a text, by callback, when polled, or in its list.

create function callback_token(message uuid, attempt integer) returns text language sql stable security definer as $$
  select left(encode(sha256(key || uuid_send(message) || int4send(attempt)), 'hex'), 32) from callback_key
$$;

-- False unless the token is that attempt's. Only a relay can tell whether Twilio wrote it.
create function store_callback(message uuid, attempt integer, token text, signature text, form text)
returns boolean language plpgsql security definer as $$
begin
  -- Hashed first, so that the time taken tells nothing about the token.
  if sha256(convert_to(token, 'UTF8')) <> sha256(convert_to(callback_token(message, attempt), 'UTF8')) then
    return false;
  end if;
  perform commit_durably();
  -- A token that has leaked into a log cannot fill the disk.
  insert into callbacks (message_id, attempt, account_id, signature, form)
  select id, $2, account_id, signature, form from messages
  where id = message and (select count(*) from callbacks where message_id = message) < 100;
  perform pg_notify('outbox_evidence', '');
  return true;
end $$;

create function claim_callbacks(account integer, wanted integer)
returns table (id bigint, message_id uuid, attempt integer, token text, signature text, form text)
language sql security definer as $$
  with claimed as (
    update callbacks set due_at = now() + interval '10 seconds' where id = any (array(
      select id from callbacks where account_id = account and due_at <= now() order by id limit wanted for update skip locked
    ))
    returning *
  )
  select id, message_id, attempt, callback_token(message_id, attempt), signature, form from claimed order by id
$$;

create function close_callback(callback bigint, genuine boolean) returns void language sql security definer as $$
  with closed as (delete from callbacks where id = callback returning account_id)
  insert into rejected_callbacks as r select account_id, 1, now(), now() from closed where not genuine
  on conflict (account_id) do update set
    total = case when r.latest_at > now() - interval '1 day' then r.total + 1 else 1 end,
    since = case when r.latest_at > now() - interval '1 day' then r.since else now() end,
    latest_at = now()
$$;

-- A failure may be about the number or the account, and not just this text.
create function draw_consequences(f follow_ups, status jsonb, actor text) returns void language plpgsql as $$
begin
  if status #>> '{reason,code}' = 'opted_out' then
    perform suppress_recipient(f.message_id, 1, status -> 'reason', actor);
  elsif status #>> '{reason,code}' = 'rate_limited' then
    perform rest_account(id, status -> 'reason') from accounts where id = f.account_id and trouble is null;
  elsif (status -> 'accountFault')::boolean then
    perform rest_until_delivery(f.account_id, status -> 'reason');
  end if;
end $$;

-- Status only moves forward, and a repeat changes nothing. `status` is a TextStatus.
create function record_text_status(message uuid, try integer, status jsonb, evidence text, actor text)
returns void language plpgsql security definer as $$
declare
  m messages;
  f follow_ups;
  sid text := status ->> 'sid';
  fate state := status ->> 'fate';
  reached smallint := status ->> 'stage';
  costs jsonb := jsonb_strip_nulls(jsonb_build_object('segments', status -> 'segments', 'price', status -> 'price'));
  proof jsonb;
  decides boolean;
begin
  select * into m from messages where id = message for no key update;
  -- A callback can come before the answer to our request.
  insert into follow_ups (message_id, attempt, account_id, handed_off_at)
  values (message, try, m.account_id, coalesce(m.handed_off_at, now())) on conflict do nothing;
  select * into f from follow_ups where (message_id, attempt) = (message, try) for no key update;
  if f.provider_id <> sid then
    return;
  end if;

  if f.provider_id is null or reached > f.stage then
    if f.provider_id is null and m.state <> 'sending' then
      f.settled_by := evidence;
    end if;
    proof := case when m.receipt ->> 'id' = sid then m.receipt else '{}' end
      || evidence_receipt('twilio', sid, status ->> 'status', coalesce(f.settled_by, evidence))
      || costs || jsonb_strip_nulls(jsonb_build_object('errorCode', status -> 'errorCode'));
    decides := case
      when m.state = 'delivered' then false
      -- An earlier attempt's text may arrive although the retry's failed.
      when m.state = 'bounced' then fate = 'delivered'
      -- One attempt's failure must not stop a retry, or speak for another text that may still arrive.
      when fate = 'bounced' then
        (m.state in ('sent', 'unconfirmed') or m.state = 'sending' and m.attempt = try) and not exists (
          select from follow_ups where message_id = message and attempt <> try and stage < 3
            and (provider_id is not null or attempt > try)
        )
      else fate = 'delivered' or m.state <> 'sent' or m.receipt ->> 'id' = sid or m.receipt ->> 'provider' = 'operator'
    end;
    if decides then
      -- The only way out of bounced is through queued, which nobody sees before the commit.
      update messages set fates = '{queued}', reasons = null where id = message and state = 'bounced';
      update messages set
        fates = '{sent}', reasons = null, receipt = proof, open_attempt = null, discarded_at = null, changed_at = now(),
        tries = tries + (state = 'sending' and handed_off_at is not null)::integer
      where id = message;
      if fate <> 'sent' then
        update messages set fates = array[fate], reasons = array[status -> 'reason'] where id = message;
      end if;
    end if;
    update follow_ups set
      provider_id = sid, stage = reached, settled_by = f.settled_by, checks = 0, check_at = now(),
      -- The price comes some time after the status, if at all.
      check_until = case when reached = 3 then now() + interval '15 minutes' else check_until end
    where (message_id, attempt) = (message, try);
    perform log_evidence(message, try, actor, case when fate = 'sent' or not decides then 'reported' else fate::text end,
      status -> 'reason', proof);
    perform draw_consequences(f, status, actor);
  elsif m.receipt ->> 'id' = sid and not m.receipt @> costs then
    update messages set receipt = receipt || costs where id = message;
  end if;

  if reached = 3 and costs ? 'price' then
    update follow_ups set check_at = null where (message_id, attempt) = (message, try);
  end if;
  -- Some carriers never report delivery, so a text that one has held for a minute counts too.
  if fate = 'delivered' and f.stage < 3 or reached = 2 and f.stage <= 2 and f.handed_off_at < now() - interval '1 minute' then
    perform end_rest(id) from accounts
    where id = f.account_id and trouble ? 'untilDelivery' and trouble_since < f.handed_off_at;
  end if;
end $$;

-- `matches` are the texts in Twilio's list that this attempt could be. It is settled only if exactly one is unclaimed,
-- and no other message of ours that lacks a SID could be that one.
create function match_listed_text(message uuid, try integer, matches jsonb, margin interval, actor text)
returns void language plpgsql security definer as $$
declare
  mine record;
  unclaimed jsonb[];
begin
  select f.account_id, f.handed_off_at, d.recipients[1] as address, d.body ->> 'text' as body into mine
  from follow_ups f join drafts d on d.id = f.message_id where (f.message_id, f.attempt) = (message, try);
  -- One statement, so that a rival is seen either as a rival or by the SID that it has claimed.
  unclaimed := array(
    select match from jsonb_array_elements(matches) as match
    where not exists (select from follow_ups where provider_id = match ->> 'sid') and not exists (
      select from addressees s join messages m on m.id = s.message_id join drafts d on d.id = s.message_id
      where s.address = mine.address and s.message_id <> message and coalesce(d.body ->> 'text', mine.body) = mine.body
        and (m.state = 'sending' or exists (
          select from follow_ups rival where rival.message_id = m.id and rival.provider_id is null
            and rival.handed_off_at between mine.handed_off_at - margin and mine.handed_off_at + margin
        ))
    )
  );
  if cardinality(unclaimed) = 1 then
    perform record_text_status(message, try, unclaimed[1], 'list', actor);
  end if;
end $$;

-- The questions are at most an hour apart, so after two with no failure, none is left to ask.
create function still_fails(polls failed_polls) returns boolean language sql stable as $$
  select polls.latest_at > now() - interval '2 hours'
$$;

-- `why` is null if Twilio answered. Only that ends a refused login: a timeout says nothing about it.
create function record_polling(account integer, why jsonb) returns void language sql security definer as $$
  delete from failed_polls where account_id = account and (why is null or not still_fails(failed_polls));
  insert into failed_polls as p select account, why where why is not null
  on conflict (account_id) do update set
    trouble = case when p.trouble ->> 'code' = 'login_refused' then p.trouble else why end, latest_at = now();
$$;

call allow('api', 'store_callback');
call allow('relay', 'callback_token', 'claim_callbacks', 'close_callback', 'record_text_status', 'match_listed_text', 'record_polling');
