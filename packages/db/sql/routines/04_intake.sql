-- SQL's door. A draft commits with the agent's own transaction, as written, and a relay admits it afterwards.

-- Equality that no index can serve. A plan that was made for a small table might otherwise look for a key or a
-- fingerprint among all the agent's drafts, and be kept while the table grows.
create function is_by(author integer, agent integer) returns boolean language sql immutable as $$
  select author - agent = 0
$$;

create function is_repeatable(created_at timestamptz, fates state[]) returns boolean language sql stable as $$
  select created_at > now() - interval '22 hours' and not fates <@ '{dead,cancelled,bounced}'
$$;

-- An open transaction that holds a key would make an admission of that key wait, and every agent behind it.
-- So it also holds this lock, which admission only tries. Keys share locks, since a server has few to give.
create function key_lock(agent integer, key text) returns bigint language sql immutable as $$
  select x'6f62'::bigint << 40 | agent::bigint << 8 | hashtext(key) & 255
$$;

create function try_key(agent integer, key text) returns boolean language sql as $$
  select pg_try_advisory_xact_lock(key_lock(agent, key))
$$;

-- For a key that comes through two doors, where only one draft is normalised. In doubt they differ, which is an error.
create function says_the_same(raw jsonb, people text[], envelope json, body json) returns boolean language sql immutable as $$
  select raw ->> 'sendAt' is null and raw ->> 'account' is null
    and coalesce(btrim(raw ->> 'subject'), '') = coalesce(envelope ->> 'subject', '')
    and coalesce(raw ->> 'text', '') = coalesce(body ->> 'text', '')
    and coalesce(raw ->> 'html', '') = coalesce(body ->> 'html', '')
    and jsonb_path_query_array(raw, '$.attachments[*].content') = coalesce((body -> 'attachments')::jsonb, '[]')
    and typed @> people and typed <@ people
  from lower(concat_ws(' ', raw ->> 'to', raw ->> 'cc', raw ->> 'bcc')) as addressing, lateral (
    select case
      when addressing like '%@%' then array(select (regexp_matches(addressing, '[^][\s<>,;:"\\]+@[^][\s<>,;"\\]+', 'g'))[1])
      else array['+' || regexp_replace(addressing, '\D', '', 'g')]
    end
  ) as found (typed)
$$;

create function refuse_draft(message text, fix text) returns void language plpgsql as $$
begin
  raise exception using errcode = 'invalid_parameter_value', message = message, hint = fix;
end $$;

create function take_in(draft jsonb) returns uuid language plpgsql security definer as $$
declare
  agent record;
  size integer := octet_length(draft::text);
  given_key text := nullif(btrim(draft ->> 'key', E' \t\r\n'), '');
  -- Labels and expiry may differ on a repeat.
  content bytea;
  addressed text := left(coalesce(draft ->> 'to', '(nobody)'), 254);
  guessed channel := case when addressed like '%@%' then 'email' else 'sms' end;
  message uuid;
  same_content boolean;
begin
  select * into agent from acting_agent;
  if not found then
    raise insufficient_privilege using message = 'This login is not an agent''s, or the agent was revoked.',
      hint = 'To make a login: outbox agent add NAME --sql';
  elsif jsonb_typeof(draft) is distinct from 'object' then
    perform refuse_draft('The draft is not a JSON object.', 'Pass one such as {"to": "ana@example.com", "text": "Hello"}.');
  elsif size > 20 * 2 ^ 20 then
    perform refuse_draft('The draft is over 20 MB.', 'A mail may be 10 MB. Send a link to a larger file.');
  elsif given_key is not null and (jsonb_typeof(draft -> 'key') <> 'string' or length(given_key) > 255) then
    perform refuse_draft('key is not a string of at most 255 characters.', 'Give a key such as "refund-1042".');
  end if;
  perform commit_durably(), pg_notify('outbox_intake', '');
  content := sha256(convert_to((draft - '{key,kind,priority,expiresAt,hold,source,run,metadata}'::text[])::text, 'UTF8'));

  if given_key is null then
    select d.id into message from drafts d join messages m using (id)
    where is_by(d.agent_id, agent.id) and d.raw_fingerprint = content and is_repeatable(d.created_at, m.fates) limit 1;
  else
    perform pg_advisory_xact_lock_shared(key_lock(agent.id, given_key));
  end if;
  if message is null then
    insert into drafts (id, agent_id, key, raw_fingerprint, channel, kind, recipients, envelope, body, body_bytes)
    select new_id(), agent.id, given_key, content, guessed, 'general', array[addressed],
            json_build_object('to', json_build_array(json_build_object('address', addressed))), '{}', 2
    where not exists (select from drafts where is_by(agent_id, agent.id) and key = forgotten_key(given_key))
    on conflict (key, agent_id) where key is not null do nothing returning id into message;
    if found then
      insert into messages (id, agent_id, priority, fates, due_at, expires_at)
      values (message, agent.id, 'normal', '{draft}', now(), now() + default_lifetime('email'));
      insert into history (message_id, actor, event, state, attempt) values (message, 'agent:' || agent.name, 'drafted', 'draft', 0);
      insert into intake (message_id, raw, bytes) values (message, draft, size);
      return message;
    end if;
    select id, raw_fingerprint is not distinct from content or says_the_same(draft, coalesce(people, recipients), envelope, body)
    into message, same_content from drafts where is_by(agent_id, agent.id) and key in (given_key, forgotten_key(given_key));
    if not same_content then
      raise unique_violation using message = format('This key already belongs to message %s, which has other content.', message),
        hint = 'To repeat that message, send the same content. For a new message, use a new key.';
    end if;
  end if;
  -- Repeating a blocked draft tries the gate again.
  insert into intake (message_id, raw, bytes) select message, draft, size from messages where id = message and fates <@ '{blocked}';
  return message;
end $$;

-- The oldest drafts, up to a number and roughly a size.
create function read_intake(most integer, most_bytes integer)
returns table (place bigint, id uuid, agent_id integer, raw jsonb) language sql stable security definer as $$
  select i.position, i.message_id, (select m.agent_id from messages m where m.id = i.message_id), i.raw
  from (
    select *, sum(bytes) over (order by position) - bytes as before from (select * from intake order by position limit most) as oldest
  ) as i
  where i.before < most_bytes order by i.position
$$;

-- Ends those that admission did not take, and forgets every draft that is no longer waiting for it.
create function close_intake(places bigint[], ended json, actor text) returns integer language plpgsql security definer as $$
declare
  one record;
  closed integer;
begin
  for one in select * from json_to_recordset(ended) as e (id uuid, fate state, why jsonb) loop
    perform from messages where id = one.id and state = 'draft' for no key update;
    continue when not found;
    -- An operator can see what the agent meant to say, and as at the other doors the key is free for a corrected draft.
    update drafts d set key = null, body = json_strip_nulls(json_build_object('text', left(i.raw ->> 'text', 10000)))
    from intake i where d.id = one.id and i.message_id = one.id and one.fate = 'dead';
    perform move(array[one.id], '{draft}', one.fate, one.why, actor, 'refused');
  end loop;
  delete from intake i where position = any (places) and (select state from messages where id = i.message_id) <> 'draft';
  get diagnostics closed = row_count;
  return closed;
end $$;

call allow('agent', 'enqueue', 'my_messages');
call allow('relay', 'read_intake', 'close_intake');
