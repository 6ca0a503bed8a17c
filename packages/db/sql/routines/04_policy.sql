-- The guards together, and how they are asked again about a message that has waited.

-- The first rule that forbids a message to these people. Suppression cannot be waived.
-- `kind` is as the agent wrote it, whichever rule of the gate it counts under.
-- It gives one row. Postgres inlines a function that returns a set, so a batch starts no query for each draft.
create function objection(
  people text[], allow text[], abroad boolean, kind text, banned text[], rule kinds, self uuid, waived text[]
) returns setof jsonb language sql stable as $$
  select coalesce(
    (select * from suppression_objection(people)),
    case when kind = any (banned) and 'forbidden_kind' <> all (waived) then decision_objection(kind) end,
    case when 'recipient_not_allowed' <> all (waived) then allowance_objection(people, allow, abroad) end,
    case when 'rate_gate' <> all (waived) and exists (
      select from addressees
      where address = any (people) and slot_at > now() - greatest(rule.per, (select per from overall_cap))
    ) then gate_objection(people, rule, self) end
  )
$$;

create function people_in(message uuid, fates state[], these state[]) returns text[] language plpgsql stable as $$
begin
  return array(
    select person from drafts d, unnest(coalesce(d.people, d.recipients)) with ordinality as recipient (person, i)
    where d.id = message and fates[i] = any (these)
  );
end $$;

-- What stops a message even at its hand-off. An operator's release outranks an earlier revocation.
create function last_objection(m messages) returns setof jsonb language sql stable as $$
  select reason('agent_revoked', 'The agent was revoked before this was sent.')
  from agents where id = m.agent_id and revoked_at > coalesce(m.released_at, '-infinity')
  union all
  select why
  from drafts d, unnest(coalesce(d.people, d.recipients)) with ordinality as recipient (person, i), suppression_objection(array[person]) as why
  where d.id = m.id and m.fates[i] in ('queued', 'retrying', 'sending')
  limit 1
$$;

-- Asks policy again about a due message that the caller has locked, and blocks it if the answer is no.
create function screen(message uuid, actor text) returns void language plpgsql as $$
declare
  m record;
  waiting text[];
  holds_slots boolean;
  why jsonb;
begin
  perform take_admission_turn();
  select fates, waived, a.allow, d.kind, d.abroad, rule into m
  from messages join drafts d using (id) join agents a on a.id = d.agent_id, rule_for(d.kind, a.granted_kinds, d.channel, d.envelope) as rule
  where d.id = message;
  waiting := people_in(message, m.fates, '{queued,retrying}');
  -- While its own slots last, whatever came later was judged with them counted.
  holds_slots := not exists (
    select from addressees where address = any (waiting) and message_id = message
      and coalesce(slot_at, '-infinity') <= now() - least((m.rule).per, (select per from overall_cap))
  );
  why := coalesce(
    (select objected from messages, last_objection(messages) as objected where id = message),
    (select * from objection(waiting, m.allow, m.abroad, m.kind, forbidden_kinds(), m.rule, message,
                             m.waived || case when holds_slots then '{rate_gate}'::text[] end))
  );
  if why is not null then
    perform move(array[message], '{queued,retrying}', 'blocked', reason(why ->> 'code', why ->> 'message'), actor, 'blocked');
    return;
  end if;
  update addressees set slot_at = now(), slot_kind = (m.rule).name where address = any (waiting) and message_id = message;
  update messages set cleared_until = now() + clearance((m.rule).per) where id = message;
end $$;

-- After policy has tightened, so that the next claim asks again.
create function rescreen(ids uuid[]) returns void language plpgsql as $$
begin
  update messages set cleared_until = '-infinity' where id = any (array(
    select id from messages where id = any (ids) and fates && '{queued,retrying,sending}' for no key update skip locked
  ));
end $$;

create function rescreen_agent(agent text) returns void language sql security definer as $$
  select rescreen(array(
    select m.id from messages m where state in ('queued', 'retrying') and agent_id = (select id from agents where name = agent)
  ))
$$;

-- A release waives the rule that blocked the message and no other, so approving twelve held apologies sends one.
create function waive_block(ids uuid[]) returns void language plpgsql as $$
declare
  m messages;
  suppressed jsonb;
begin
  for m in select * from messages where id = any (ids) loop
    suppressed := (select * from suppression_objection(people_in(m.id, m.fates, '{blocked}')));
    if m.account_id = 0 or exists (select from drafts where id = m.id and erased_at is not null) then
      perform refuse('wrong_state', 'There is nothing to send: the draft was not valid, or its content has been erased.',
        format('Have the agent draft it again, and close this one: outbox discard %s', m.id));
    elsif suppressed is not null then
      perform refuse('blocked', suppressed ->> 'message', 'Only lifting the suppression lets it go: outbox suppress remove ADDRESS');
    end if;
    update addressees set slot_at = null
    where address = any (people_in(m.id, m.fates, '{blocked,dead,bounced}')) and message_id = m.id;
  end loop;
  update messages set released_at = now(), waived = waived
    || array(select reasons[array_position(fates, 'blocked')] ->> 'code' where 'blocked' = any (fates))
    -- Resending in spite of doubt is already a choice to risk a second copy.
    || case when 'unconfirmed' = any (fates) then '{rate_gate}'::text[] end
  where id = any (ids);
end $$;

create function erase_content(ids uuid[]) returns void language plpgsql as $$
begin
  update drafts set body = '{}', body_bytes = 2, envelope = (envelope::jsonb - '{subject,attachments}'::text[])::json, erased_at = now()
  where id = any (ids) and erased_at is null;
end $$;

create function erase_secret() returns trigger language plpgsql security definer as $$
begin
  perform erase_content(array[new.id]);
  return null;
end $$;

create trigger erase_secret after update of fates on messages for each row
  when (new.secret and (new.fates <@ '{sent,delivered,cancelled}' or new.discarded_at is not null))
  execute function erase_secret();
