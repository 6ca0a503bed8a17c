create function decision_json(d decisions) returns json language sql stable as $$
  select json_build_object(
    'id', d.id, 'subject', d.subject, 'reason', d.reason, 'forbids', d.forbids, 'kinds', d.kinds, 'reconsider', d.reconsider,
    'tombstone', d.tombstone, 'lockedBy', d.actor, 'lockedAt', iso(d.locked_at), 'refusals', d.refusals,
    'lifted', case when d.lifted_at is not null then json_build_object('by', d.lifted_by, 'at', iso(d.lifted_at), 'note', d.lift_note) end
  )
$$;

create function list_decisions(with_lifted boolean) returns json[] language sql stable security definer as $$
  select array(select decision_json(d) from decisions d where lifted_at is null order by id desc)
    || array(select decision_json(d) from decisions d where with_lifted and lifted_at is not null order by lifted_at desc limit 200)
$$;

-- A decision on a subject that has one adds to it: to replace it would be to lift it. The same one again is no change.
create function lock_decision(given jsonb, who text, out created boolean, out decision json) language plpgsql security definer as $$
declare
  wanted decisions := jsonb_populate_record(null::decisions, given);
  d decisions;
begin
  perform commit_durably(), pg_notify('outbox_review', '');
  perform take_admission_turn() where wanted.kinds <> '{}';
  lock table decisions in share row exclusive mode;
  select * into d from decisions
  where lifted_at is null and subject = wanted.subject and (reason, forbids, kinds, reconsider, tombstone)
    is not distinct from (wanted.reason, wanted.forbids, wanted.kinds, wanted.reconsider, wanted.tombstone);
  created := not found;
  if created then
    if (select count(*) from decisions where lifted_at is null and actor = who) >= 200 then
      perform refuse('too_large', 'An agent or operator may have 200 locked decisions.', 'Have some lifted: outbox decision lift');
    end if;
    insert into decisions (subject, reason, forbids, kinds, reconsider, tombstone, actor)
    values (wanted.subject, wanted.reason, wanted.forbids, wanted.kinds, wanted.reconsider, wanted.tombstone, who) returning * into d;
    perform rescreen(array(
      select id from messages m join drafts using (id) where m.state in ('queued', 'retrying') and kind = any (d.kinds)
    )) where d.kinds <> '{}';
  end if;
  decision := decision_json(d);
end $$;

-- All of a subject's decisions, or else the one with that id.
create function lift_decisions(wanted_subject text, wanted_id integer, who text, remark text) returns json[] language plpgsql security definer as $$
declare
  lifted json[];
begin
  with changed as (
    update decisions d set lifted_at = now(), lifted_by = who, lift_note = remark
    where lifted_at is null and (subject = wanted_subject or id = wanted_id) returning decision_json(d)
  )
  select array(select * from changed) into lifted;
  if cardinality(lifted) = 0 then
    perform refuse('not_found', 'No such decision is locked.', 'See what is: outbox decision list');
  end if;
  perform pg_notify('outbox_review', '');
  return lifted;
end $$;

create function record_refusal(decision integer, who text, target text) returns void language sql security definer as $$
  update decisions set refusals = refusals + 1, refused_at = (now() || refused_at)[:20],
    last_refusal = jsonb_build_object('by', who, 'target', target)
  where id = decision;
  select pg_notify('outbox_review', '');
$$;

-- The gate reopens a hundredth of the period early, and at most a minute, so that a daily job passes despite jitter.
create function take_once(wanted text, every interval, own uuid, who text) returns json language plpgsql security definer as $$
declare
  span interval := every - least(every / 100, '1 minute');
  gate once_gates;
begin
  perform commit_durably();
  -- This locks the row even when it leaves it as it is.
  insert into once_gates as g values (wanted, own, who, now())
  on conflict (key) do update set ticket = own, actor = who, taken_at = now() where g.taken_at + span <= now() and g.ticket <> own;
  select * into gate from once_gates where key = wanted;
  return json_build_object(
    'key', wanted, 'granted', gate.ticket = own, 'takenBy', gate.actor, 'takenAt', iso(gate.taken_at), 'reopensAt', iso(gate.taken_at + span)
  );
end $$;

-- With no ticket, whoever holds it.
create function release_once(wanted text, own uuid) returns boolean language plpgsql security definer as $$
begin
  delete from once_gates where key = wanted and ticket = coalesce(own, ticket);
  return found;
end $$;

call allow('api', 'list_decisions', 'lock_decision', 'lift_decisions', 'record_refusal', 'take_once', 'release_once');
