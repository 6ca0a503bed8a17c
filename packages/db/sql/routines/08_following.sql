-- Which attempts are followed after their hand-off, and what evidence about texts and mail has in common.

-- Providers do not keep to one domain or case when they quote a Message-ID.
create function local_part(message_id text) returns text language sql immutable as $$
  select lower(split_part(btrim(message_id, '<>'), '@', 1) collate "C")
$$;

-- Evidence can come after its recipient has been forgotten, and there is then nobody to suppress.
create function suppress_recipient(message uuid, place integer, why jsonb, actor text) returns void language sql as $$
  select suppress(s.address, why, actor)
  from drafts d join addressees s on (s.address, s.message_id) = ((coalesce(d.people, d.recipients))[place], d.id)
  where d.id = message
$$;

-- For attempts that the provider knows by an id of its own.
create function follow_acceptances(entries acceptance[]) returns void language plpgsql as $$
declare
  resent record;
begin
  for resent in
    with accepted as (
      select e.message_id, e.attempt, e.receipt, e.receipt ->> 'provider' = 'twilio' as is_text, m.*
      from unnest(entries) as e, lateral (
        select account_id, handed_off_at, state = 'sent' and attempt = e.attempt and receipt ->> 'id' <> e.receipt ->> 'id' as is_outdated
        from messages where id = e.message_id offset 0
      ) as m
    ), followed as (
      insert into follow_ups as f (message_id, attempt, account_id, handed_off_at, provider_id, check_at)
      select message_id, attempt, account_id, coalesce(handed_off_at, now()),
             case when is_text then receipt ->> 'id' else local_part(receipt ->> 'id') end, case when is_text then now() end
      from accepted
      on conflict (message_id, attempt) do update set provider_id = excluded.provider_id, check_at = excluded.check_at
      where f.provider_id is null
    )
    select message_id, receipt from accepted where is_text and is_outdated
  loop
    -- After a retry, the receipt must be that of the text which is now on its way.
    update messages set receipt = resent.receipt where id = resent.message_id;
  end loop;
end $$;

create function follow_failure() returns trigger language plpgsql security definer as $$
begin
  if new.reason ->> 'code' = 'opted_out' then
    perform suppress_recipient(new.message_id, 1, new.reason, new.actor);
  elsif new.state = 'unconfirmed' and new.event <> 'refused' then
    insert into follow_ups (message_id, attempt, account_id, handed_off_at, check_at)
    select id, new.attempt, account_id, coalesce(handed_off_at, now()), now() from messages where id = new.message_id
    on conflict do nothing;
  end if;
  return null;
end $$;

create trigger follow_failure after insert on history for each row
  when (new.event in ('unanswered', 'recovered', 'refused')) execute function follow_failure();

create function account_id(channel text, name text) returns integer language sql stable security definer as $$
  select id from accounts a where a.channel = $1::channel and a.name = $2
$$;

-- Takes the attempts that are due a question, and books the next: the waits double, up to an hour.
create function claim_follow_ups(account integer, wanted integer, first_wait interval)
returns table (id uuid, attempt integer, provider_id text, handed_off_at timestamptz, recipient text, body text)
language sql security definer as $$
  with claimed as (
    update follow_ups f set
      checks = checks + 1,
      check_at = case when now() < check_until then
        now() + least(interval '1 hour', first_wait * 2 ^ least(checks + 1, 20)) - first_wait
      end
    from (
      select message_id, attempt from follow_ups
      where account_id = account and check_at <= now() - first_wait
      order by check_at limit wanted for no key update skip locked
    ) as due
    where (f.message_id, f.attempt) = (due.message_id, due.attempt)
    returning f.*
  )
  select c.message_id, c.attempt, c.provider_id, c.handed_off_at, d.recipients[1],
         case when d.channel = 'sms' and c.provider_id is null then d.body ->> 'text' end
  from claimed c join drafts d on d.id = c.message_id
$$;

create function evidence_receipt(provider text, id text, response text, evidence text) returns jsonb language sql stable as $$
  select stamped(jsonb_strip_nulls(jsonb_build_object(
    'provider', provider, 'id', id, 'response', response, 'evidence', evidence,
    'sandbox', (select nullif(sandbox, false) from installation)
  )))
$$;

create function log_evidence(message uuid, attempt integer, actor text, event text, why jsonb, receipt jsonb)
returns void language sql as $$
  insert into history (message_id, actor, event, state, attempt, reason, receipt)
  select id, actor, event, state, $2, why, $6 from messages where id = message
$$;

-- A fault that the provider reports only after it has accepted a text, such as an unregistered sender. Each probe
-- costs a message, so they start five minutes apart.
create function rest_until_delivery(account integer, why jsonb) returns void language sql as $$
  update accounts set
    trouble = why || '{"untilDelivery": true}', trouble_since = coalesce(trouble_since, now()),
    resting_until = now() + interval '5 minutes', probes = 10
  where id = account
$$;

-- That a probe was accepted says nothing about such a fault.
create function pass_probe(account integer) returns void language sql security definer as $$
  select end_rest(id) from accounts where id = account and not coalesce(trouble ? 'untilDelivery', false)
$$;

create function tidy_evidence() returns void language sql security definer as $$
  delete from callbacks where received_at < now() - interval '7 days';
  delete from mail_reports where received_at < now() - interval '1 day' and findings is not null;
$$;

call allow('relay', 'account_id', 'claim_follow_ups', 'pass_probe', 'tidy_evidence');
