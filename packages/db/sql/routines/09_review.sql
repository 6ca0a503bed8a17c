create function refuse_action(message messages, action text, allowed text) returns void language sql as $$
  select refuse('wrong_state', format('The message is %s, and %s applies to one that is %s.', message.state, action, allowed),
                format('See what happened to it: outbox show %s', message.id))
$$;

-- Sends the recipients in these states on their way, with a fresh retry budget and lifetime.
create function release(message messages, these state[], actor text, event text, note jsonb) returns void language sql as $$
  update messages m set
    doubted = nullif(m.doubted || array_positions(m.fates, 'unconfirmed'), '{}'),
    open_attempt = null, failures = 0, released_at = now(), discarded_at = null, cleared_until = '-infinity',
    due_at = case when m.state in ('held', 'blocked') then greatest(m.due_at, now()) else now() end,
    expires_at = case
      when event = 'approved' and m.expires_at > now() then m.expires_at
      else greatest(m.expires_at, now() + default_lifetime(d.channel))
    end
  from drafts d where m.id = message.id and d.id = message.id;
  select move(array[message.id], these, 'queued', note, actor, event);
$$;

-- The row's lock makes two people who act at once take turns, and the second finds the state changed.
-- `agent` is set when an agent acts, and limits it to its own messages.
create function review(target uuid, action text, actor text, agent integer, accept_duplicate boolean, note text)
returns table (message json, envelope json, sandbox boolean) language plpgsql security definer as $$
declare
  m messages;
  remark jsonb := case when note is not null then reason('note', note) end;
begin
  perform commit_durably();
  select * into m from messages where id = target and agent_id = coalesce(agent, agent_id) for no key update;
  if not found then
    return;
  end if;

  case action
    when 'retry' then
      if m.state = 'sending' or not m.fates && '{dead,bounced,unconfirmed}' then
        perform refuse_action(m, action, 'dead, bounced or unconfirmed');
      elsif m.state = 'unconfirmed' and not accept_duplicate then
        perform refuse('may_duplicate', 'The message may already have arrived, so sending it again may deliver a second copy.',
          'If it arrived, confirm it. To resend it anyway, pass {"acceptDuplicate": true} or --accept-duplicate.');
      end if;
      perform release(m, '{dead,bounced,unconfirmed}', actor, 'retried', remark);

    when 'approve' then
      if m.state = 'sending' or not m.fates && '{held,blocked}' then
        perform refuse_action(m, action, 'held or blocked');
      end if;
      perform release(m, '{held,blocked}', actor, 'approved', remark);

    when 'confirm' then
      if m.state <> 'unconfirmed' then
        perform refuse_action(m, action, 'unconfirmed');
      end if;
      update messages set open_attempt = null, receipt = coalesce(receipt, stamped(
        jsonb_build_object('provider', 'operator', 'id', actor, 'response', coalesce(note, 'Confirmed by an operator.'))
        || case when (select i.sandbox from installation i) then '{"sandbox": true}'::jsonb else '{}' end
      )) where id = target;
      perform move(array[target], '{unconfirmed}', 'sent', remark, actor, 'confirmed');

    when 'discard' then
      if m.state = 'sending' or m.discarded_at is not null or not m.fates && '{held,blocked,dead,bounced,unconfirmed}' then
        perform refuse_action(m, action, 'waiting for review');
      end if;
      update messages set open_attempt = null, discarded_at = case when fates && '{unconfirmed,bounced}' then now() end
      where id = target;
      -- Recipients who wait behind an unconfirmed one would otherwise wait for ever.
      perform move(array[target],
        '{held,blocked,dead}'::state[] || case when m.state = 'unconfirmed' then '{queued,retrying}'::state[] end,
        'cancelled', reason('discarded', coalesce(note, 'Discarded by an operator.')), actor, 'discarded');

    when 'cancel' then
      if m.state = 'sending' and m.handed_off_at is not null then
        perform refuse('wrong_state', 'The message has been handed to the provider, so it is too late to cancel.',
          format('See how it ends: outbox show %s', target));
      elsif m.state <> 'cancelled' then
        if not m.fates && '{draft,held,blocked,queued,retrying,sending}' then
          perform refuse_action(m, action, 'still waiting');
        end if;
        update messages set open_attempt = null where id = target;
        perform move(array[target], '{draft,held,blocked,queued,retrying,sending}', 'cancelled',
          reason('cancelled', coalesce(note, 'Cancelled before it was sent.')), actor, 'cancelled');
      end if;
  end case;
  return query select v.message, v.envelope, v.sandbox from message_views v where v.id = target;
end $$;

call allow('api', 'review');
