create function refuse_action(message messages, action text, allowed text) returns void language sql as $$
  select refuse('wrong_state', format('The message is %s, and %s applies to one that is %s.', message.state, action, allowed),
                format('See what happened to it: outbox show %s', message.id))
$$;

-- Sends the recipients in these states on their way, with a fresh retry budget and lifetime.
create function release(ids uuid[], these state[], actor text, event text, note jsonb) returns void language sql as $$
  select waive_block(ids);
  update messages m set
    doubted = nullif(m.doubted || array_positions(m.fates, 'unconfirmed'), '{}'),
    open_attempt = null, failures = 0, discarded_at = null, cleared_until = '-infinity',
    due_at = case when m.state in ('held', 'blocked') then greatest(m.due_at, now()) else now() end,
    expires_at = case
      when event = 'approved' and m.expires_at > now() then m.expires_at
      else greatest(m.expires_at, now() + default_lifetime((select d.channel from drafts d where d.id = m.id)))
    end
  where m.id = any (ids);
  select move(ids, these, 'queued', note, actor, event);
$$;

-- Does it to rows that the caller has locked, and to which the action applies.
create function carry_out(ids uuid[], action text, actor text, note text) returns void language plpgsql as $$
declare
  remark jsonb := case when note is not null then reason('note', note) end;
  discarded jsonb := reason('discarded', coalesce(note, 'Discarded by an operator.'));
  in_doubt uuid[];
  unread uuid[];
begin
  case action
    when 'retry' then
      perform release(ids, '{dead,bounced,unconfirmed}', actor, 'retried', remark);

    when 'approve' then
      -- Releasing a block is no approval of a hold that the block has hidden.
      unread := array(
        select id from unnest(ids) as chosen (id)
        where (select state = 'blocked' and released_at is null from messages m where m.id = chosen.id)
          and (select hold from drafts d where d.id = chosen.id) is not null
      );
      perform release(array(select unnest(ids) except select unnest(unread)), '{held,blocked}', actor, 'approved', remark);
      perform waive_block(unread);
      update messages set expires_at = greatest(expires_at, now() + default_lifetime('sms'))
      where id = any (unread);
      perform move(array[id], '{blocked}', 'held', hold, actor, 'unblocked') from drafts where id = any (unread);

    when 'confirm' then
      update messages set open_attempt = null, receipt = coalesce(receipt, stamped(
        jsonb_build_object('provider', 'operator', 'id', actor, 'response', coalesce(note, 'Confirmed by an operator.'))
        || case when (select i.sandbox from installation i) then '{"sandbox": true}'::jsonb else '{}' end
      )) where id = any (ids);
      perform move(ids, '{unconfirmed}', 'sent', remark, actor, 'confirmed');

    when 'discard' then
      with closed as (
        update messages set open_attempt = null, discarded_at = case when fates && '{unconfirmed,bounced}' then now() end
        where id = any (ids) returning id, state
      )
      select array_agg(id) filter (where state = 'unconfirmed'), array_agg(id) filter (where state <> 'unconfirmed')
      into in_doubt, ids from closed;
      perform move(ids, '{held,blocked,dead}', 'cancelled', discarded, actor, 'discarded');
      -- Recipients who wait behind an unconfirmed one would otherwise wait for ever.
      perform move(in_doubt, '{held,blocked,dead,queued,retrying}', 'cancelled', discarded, actor, 'discarded');

    when 'cancel' then
      update messages set open_attempt = null where id = any (ids);
      perform move(ids, '{draft,held,blocked,queued,retrying,sending}', 'cancelled',
        reason('cancelled', coalesce(note, 'Cancelled before it was sent.')), actor, 'cancelled');
  end case;
end $$;

-- The row's lock makes two people who act at once take turns, and the second finds the state changed.
-- `agent` is set when an agent acts, and limits it to its own messages.
create function review(target uuid, action text, actor text, agent integer, accept_duplicate boolean, note text)
returns table (message json, envelope json, sandbox boolean) language plpgsql security definer as $$
declare
  m messages;
begin
  perform commit_durably();
  select * into m from messages where id = target and agent_id = coalesce(agent, agent_id) for no key update;
  if not found then
    return;
  end if;

  if action = any (open_actions(m)) then
    if action = 'retry' and m.state = 'unconfirmed' and not accept_duplicate then
      perform refuse('may_duplicate', 'The message may already have arrived, so sending it again may deliver a second copy.',
        'If it arrived, confirm it. To resend it anyway, pass {"acceptDuplicate": true} or --accept-duplicate.');
    end if;
    perform carry_out(array[target], action, actor, note);
  elsif action = 'cancel' and m.state = 'sending' then
    perform refuse('wrong_state', 'The message has been handed to the provider, so it is too late to cancel.',
      format('See how it ends: outbox show %s', target));
  elsif not (action = 'cancel' and m.state = 'cancelled') then
    perform refuse_action(m, action, case action
      when 'retry' then 'dead, bounced or unconfirmed'
      when 'approve' then 'held or blocked'
      when 'confirm' then 'unconfirmed'
      when 'discard' then 'waiting for review'
      when 'cancel' then 'still waiting'
    end);
  end if;
  return query select v.message, v.envelope, v.sandbox from message_views v where v.id = target;
end $$;

-- `carry_out`, for all but those that a guard refuses. It finds them by halving, so that the rest still move as sets.
create function carry_out_around_refusals(ids uuid[], action text, actor text, note text)
returns table (id uuid, refusal text) language plpgsql as $$
declare
  half integer := cardinality(ids) / 2;
begin
  perform carry_out(ids, action, actor, note);
  return query select unnest(ids), null::text;
exception when sqlstate 'OB001' then
  if half = 0 then
    return query select ids[1], sqlerrm;
  else
    return query select * from carry_out_around_refusals(ids[:half], action, actor, note);
    return query select * from carry_out_around_refusals(ids[half + 1:], action, actor, note);
  end if;
end $$;

-- Leaves alone what has changed since it was counted. So of two operators who act at once, one does it.
create function review_many(ids uuid[], action text, actor text, note text, counted_at timestamptz)
returns table (id uuid, refusal text) language plpgsql security definer as $$
begin
  perform commit_durably();
  return query select * from carry_out_around_refusals(array(
    select m.id from messages m
    where m.id = any (ids) and m.changed_at <= counted_at and action = any (open_actions(m))
      and not (action = 'retry' and m.state = 'unconfirmed')
    order by m.id for no key update
  ), action, actor, note);
end $$;

-- Closes one recipient's review, in the transaction that admitted the message which replaces it.
create function record_correction(target uuid, place integer, replacement uuid, actor text, note text)
returns void language plpgsql security definer as $$
declare
  m messages;
  wrong text := (select recipients[place] from drafts where id = target);
  why jsonb := reason('corrected', concat_ws(' ',
    format('%s was corrected to %s.', wrong, (select recipients[1] from drafts where id = replacement)), note));
begin
  select * into m from messages where id = target for no key update;
  if exists (select from corrections where original_id = target and position = place) then
    perform refuse('wrong_state', 'That recipient has been corrected already.', format('See to what: outbox show %s', target));
  elsif m.state = 'sending' or m.fates[place] not in ('dead', 'bounced') then
    perform refuse_action(m, 'correct', 'dead or bounced');
  end if;
  insert into corrections values (target, place, replacement);

  if m.fates[place] = 'dead' then
    m.fates[place] := 'cancelled';
    m.reasons[place] := why;
  end if;
  -- A bounce keeps its state, so the review closes once every recipient who needs it has been corrected.
  if m.fates && '{bounced}' and not exists (
    select from unnest(m.fates) with ordinality as recipient (fate, i)
    where fate in ('dead', 'bounced', 'unconfirmed', 'held', 'blocked', 'queued', 'retrying')
      and not exists (select from corrections where original_id = target and position = i)
  ) then
    m.discarded_at := now();
  end if;
  update messages set fates = m.fates, reasons = m.reasons, discarded_at = m.discarded_at, changed_at = now() where id = target;
  insert into history (message_id, actor, event, state, attempt, reason)
  select id, actor, 'corrected', state, attempt, why from messages where id in (target, replacement);
end $$;

call allow('api', 'review', 'review_many', 'record_correction');
