-- What mailboxes say about a mail: delivery reports, complaints, and its copy in the Sent folder.

create function store_mail_report(raw bytea, actor text) returns uuid language sql security definer as $$
  select commit_durably(), pg_notify('outbox_evidence', '');
  insert into mail_reports (raw, actor) values ($1, $2) returning id;
$$;

create function report_findings(report uuid) returns table (findings json) language sql stable security definer as $$
  select findings from mail_reports where id = report
$$;

create function claim_mail_report() returns table (id uuid, raw bytea, actor text) language sql security definer as $$
  update mail_reports set due_at = now() + interval '5 seconds' where id = (
    select id from mail_reports where findings is null and due_at <= now() order by due_at limit 1 for update skip locked
  )
  returning id, raw, actor
$$;

create function close_mail_report(report uuid, result json) returns void language sql security definer as $$
  update mail_reports set raw = null, findings = result where id = report and findings is null
$$;

-- The mail that a report is about, by our Message-ID or the provider's replacement. It is locked.
create function reported_mail(quoted_ids text[]) returns messages language sql as $$
  select m.* from messages m join drafts d using (id)
  where d.channel = 'email' and m.attempt > 0 and m.id = any (array(
    select local_part(quoted)::uuid from unnest(quoted_ids) as quoted
    where local_part(quoted) ~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'
    union all
    select f.message_id from unnest(quoted_ids) as quoted join follow_ups f on f.provider_id = local_part(quoted)
  ))
  order by m.id desc limit 1 for no key update of m
$$;

-- Every attempt has the same Message-ID, so a trace of the mail may be an earlier attempt's.
create function accepted_attempts(message uuid) returns bigint language sql stable as $$
  select count(distinct attempt) from history where message_id = message and receipt ->> 'provider' = 'smtp'
$$;

-- The server took the mail, so those in doubt have been sent to. But a relay that died has not recorded whom the
-- server refused at RCPT, and then that follows only for a sole recipient, or for those whom the evidence names.
create function settle_mail(m messages, named integer[], proof jsonb, actor text) returns boolean language plpgsql as $$
declare
  in_doubt integer[] := array_positions(m.fates, 'unconfirmed');
  i integer;
  settled boolean := false;
begin
  foreach i in array in_doubt loop
    continue when m.reasons[i] ->> 'code' = 'relay_lost' and cardinality(in_doubt) > 1 and i <> all (named);
    m.fates[i] := 'sent';
    m.reasons[i] := null;
    settled := true;
  end loop;
  if settled then
    update messages set
      fates = m.fates, reasons = m.reasons, changed_at = now(),
      receipt = case when receipt ->> 'provider' = 'smtp' then receipt || jsonb_build_object('evidence', proof -> 'evidence') else proof end,
      discarded_at = case when m.fates && '{unconfirmed,bounced}' then discarded_at end
    where id = m.id;
    perform log_evidence(m.id, m.attempt, actor, 'reported', null, proof);
  end if;
  return settled;
end $$;

-- Absence proves nothing, so with too few copies the question is just asked again later.
create function record_sent_copies(message uuid, try integer, copies integer, quoted_id text, folder text, actor text)
returns void language plpgsql security definer as $$
declare
  m messages;
begin
  select * into m from messages where id = message for no key update;
  if m.state = 'unconfirmed' then
    if copies <= accepted_attempts(message) then
      return;
    end if;
    if not settle_mail(m, '{}', evidence_receipt('smtp', quoted_id, format('Found in %s.', folder), 'sent_folder'), actor) then
      perform log_evidence(message, try, actor, 'reported',
        reason('sent_folder', format('It is in %s, which does not show which recipients the server took.', folder)), null);
    end if;
  end if;
  update follow_ups set check_at = null where (message_id, attempt) = (message, try);
end $$;

-- Applies a MailReport, and gives the findings. Null means not yet: the mail's own outcome is still to be recorded.
create function apply_mail_report(report jsonb, actor text) returns json language plpgsql security definer as $$
declare
  quoted_ids text[] := array(select jsonb_array_elements_text(report -> 'messageIds'));
  m messages := reported_mail(quoted_ids);
  people text[] := (select coalesce(d.people, d.recipients) from drafts d where d.id = m.id);
  entry jsonb;
  i integer;
  fate state;
  suppressed boolean;
  found_out json[] := '{}';
begin
  if m.id is null then
    return json_build_object('result', 'unmatched', 'recipients', found_out);
  elsif m.state = 'sending' then
    return null;
  end if;
  insert into applied_reports values (m.id, decode(report ->> 'fingerprint', 'hex')) on conflict do nothing;
  if not found then
    return json_build_object('result', 'repeat', 'messageId', m.id, 'recipients', found_out);
  end if;

  for entry in select jsonb_array_elements(report -> 'entries') loop
    i := coalesce(
      (select array_position(people, address) from jsonb_array_elements_text(entry -> 'addresses') as address
       where address = any (people) limit 1),
      -- Providers hide who complained.
      case when entry ->> 'event' = 'complaint' and cardinality(people) = 1 then 1 end
    );
    continue when i is null;
    if m.fates[i] = 'unconfirmed' and (entry ->> 'event' <> 'underway' or m.released_at is null or accepted_attempts(m.id) = 0) then
      perform settle_mail(m, array[i], evidence_receipt('smtp', quoted_ids[1], 'Named in a report.', 'report'), actor);
      select * into m from messages where id = m.id;
    end if;
    -- Nobody is suppressed over a mail that never went to them.
    continue when m.fates[i] not in ('sent', 'delivered', 'bounced', 'unconfirmed') and i <> all (coalesce(m.doubted, '{}'));

    fate := case entry ->> 'event' when 'failed' then 'bounced' when 'delivered' then 'delivered' end;
    if fate is not null and m.fates[i] = 'sent' then
      m.fates[i] := fate;
      m.reasons := array(select case when n = i then entry -> 'reason' else m.reasons[n] end from generate_subscripts(m.fates, 1) as n);
      update messages set
        fates = m.fates, reasons = m.reasons, changed_at = now(), discarded_at = case when fate = 'delivered' then discarded_at end
      where id = m.id;
      perform log_evidence(m.id, m.attempt, actor, fate::text, entry -> 'reason', null);
    elsif entry ->> 'event' = 'complaint' then
      perform log_evidence(m.id, m.attempt, actor, 'complaint', entry -> 'reason', null);
    end if;
    suppressed := (entry -> 'suppresses')::boolean and (entry ->> 'event' = 'complaint' or m.fates[i] <> 'delivered');
    if suppressed then
      perform suppress_recipient(m.id, i, entry -> 'reason', actor);
    end if;
    found_out := found_out || json_strip_nulls(json_build_object(
      'address', people[i], 'event', entry ->> 'event', 'state', m.fates[i], 'suppressed', suppressed, 'reason', entry -> 'reason'
    ));
  end loop;
  return json_build_object(
    'result', case when cardinality(found_out) > 0 then 'applied' else 'no_recipient' end, 'messageId', m.id, 'recipients', found_out
  );
end $$;

call allow('api', 'store_mail_report', 'report_findings');
call allow('relay', 'store_mail_report', 'claim_mail_report', 'close_mail_report', 'record_sent_copies', 'apply_mail_report');
