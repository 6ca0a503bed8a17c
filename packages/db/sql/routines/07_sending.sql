-- Sets the hand-off mark where the attempt still may send, and returns the positions of the marks that were set.
create function mark_hand_offs(ids uuid[], marks json) returns integer[] language plpgsql as $$
declare
  granted integer[];
  any_pause boolean := exists (select from pauses);
begin
  with marked as (
    update messages m set handed_off_at = now()
    from rows from (json_to_recordset(marks) as (id uuid, attempt integer, recipients integer))
      with ordinality as mark (id, attempt, recipients, position)
    where m.id = any (ids) and m.id = mark.id
      and m.attempt = mark.attempt
      -- Still `sending`, and to everyone on the wire: a late acceptance may have settled some of them.
      and cardinality(array_positions(m.fates, 'sending')) = mark.recipients
      and m.expires_at > now()
      and not (any_pause and is_paused(m.account_id, m.agent_id))
      and not exists (select from last_objection(m))
    returning mark.position, m.account_id
  ), counted as (
    -- The margin covers the time between the mark and the provider's own count.
    insert into rate_slots
    select a.id, now() + a.rate_window + least(a.rate_window * 0.05, interval '1 second')
    from marked join accounts a on a.id = marked.account_id where a.rate_limit is not null
  )
  select array_agg(position) into granted from marked;
  return granted;
end $$;

create type report as (
  id uuid, attempt integer, event text, fates state[], reasons jsonb[], reason jsonb, receipt jsonb,
  tried boolean, failed boolean, delay_ms double precision
);

create type acceptance as (message_id uuid, attempt integer, receipt jsonb);

-- A failure counts only for the open attempt. An acceptance counts whenever it comes. Repeating a report changes nothing.
create function settle(ids uuid[], reports json, actor text) returns void language plpgsql as $$
declare
  stamp jsonb := stamped('{}');
  to_follow acceptance[];
begin
  with settled as (
    update messages m set
      (fates, reasons) = (
        select
          array_agg(case when applies then allowing_for_doubt(r.fates[i], i = any (m.doubted)) else m.fates[i] end),
          array_agg(case when applies then r.reasons[i] else m.reasons[i] end)
        from generate_subscripts(m.fates, 1) as i, lateral (
          select r.fates[i] = 'sent' and m.fates[i] not in ('delivered', 'bounced')
              or r.fates[i] is not null and m.open_attempt = r.attempt and m.fates[i] in ('sending', 'unconfirmed')
        ) as verdict (applies)
      ),
      receipt = case
        when r.receipt is not null and coalesce(m.receipt ->> 'provider', 'operator') = 'operator' then r.receipt || stamp
        else m.receipt
      end,
      accepted_attempt = case when r.receipt is null then m.accepted_attempt else r.attempt end,
      changed_at = now(),
      -- An unanswered attempt stays open for the answer that may yet come.
      open_attempt = case when r.event = 'unanswered' then m.open_attempt else nullif(m.open_attempt, r.attempt) end,
      -- A try that was left in doubt has been counted already.
      tries = m.tries + (r.tried and m.attempt = r.attempt and m.state = 'sending')::integer,
      failures = m.failures + (r.failed and m.attempt = r.attempt)::integer,
      due_at = coalesce(now() + r.delay_ms * interval '1 millisecond', m.due_at),
      -- The mark may have been refused by policy, which the next claim must then hear about.
      cleared_until = case when r.event = 'handed back' then '-infinity' else m.cleared_until end
    from json_populate_recordset(null::report, reports) as r
    where m.id = any (ids) and m.id = r.id
      and (m.open_attempt = r.attempt and (m.state = 'sending' or r.event <> 'unanswered')
           or r.receipt is not null and m.accepted_attempt is distinct from r.attempt)
    returning m.id, r.event, m.state, r.attempt, r.reason, r.receipt
  ), logged as (
    insert into history (message_id, actor, event, state, attempt, reason, receipt)
    select id, actor, event, state, attempt, reason, receipt || stamp from settled
  )
  -- Our Message-ID holds the message's id, so an ordinary mail needs no following.
  select array_agg((id, attempt, receipt || stamp)::acceptance) into to_follow from settled
  where strpos(receipt ->> 'id', id::text) = 0;
  if to_follow is not null then
    perform follow_acceptances(to_follow);
  end if;
end $$;

-- One commit for the outcomes and marks of many concurrent sends.
-- The ids come as arrays too, which keeps even a plan that was made for an empty table on the primary key.
create function record_progress(reported uuid[], reports json, marked uuid[], marks json, actor text)
returns integer[] language plpgsql security definer as $$
begin
  perform commit_durably();
  if cardinality(reported) > 0 then
    perform settle(reported, reports, actor);
  end if;
  return case when cardinality(marked) > 0 then mark_hand_offs(marked, marks) end;
end $$;

call allow('relay', 'record_progress');
