-- Erasing a person. No service may do it: it takes the owner's login.
-- A `pattern` matches every way to write their address. A `hint` is the same without its boundaries, for a quick first look.

create function redacted(value text, pattern text) returns text language sql immutable as $$
  select regexp_replace(value, pattern, '(forgotten)', 'g')
$$;

-- String by string, since in JSON's own text an escape can run into the address.
create function redacted(value jsonb, pattern text) returns jsonb language plpgsql immutable as $$
begin
  return case jsonb_typeof(value)
    when 'object' then (select coalesce(jsonb_object_agg(redacted(k, pattern), redacted(v, pattern)), '{}') from jsonb_each(value) as e (k, v))
    when 'array' then (select coalesce(jsonb_agg(redacted(v, pattern) order by i), '[]') from jsonb_array_elements(value) with ordinality as e (v, i))
    else case when value #>> '{}' ~ pattern then to_jsonb(redacted(value #>> '{}', pattern)) else value end
  end;
end $$;

-- Their display name goes with their address.
create function without_mailbox(envelope json, pattern text) returns json language sql immutable as $$
  select json_object_agg(field, case when field in ('to', 'cc', 'bcc', 'replyTo') then
    (select coalesce(json_agg(mailbox), '[]') from json_array_elements(value) as mailbox where mailbox ->> 'address' !~ pattern)
  else value end)
  from json_each(envelope) as e (field, value)
$$;

-- Takes the person off one message. Returns `cancelled` if it was waiting for them, and `shared` if it goes on to others.
create function forget_in_message(message uuid, pattern text, actor text, out cancelled boolean, out shared boolean)
language plpgsql as $$
declare
  m messages;
  theirs integer[];
  why jsonb := reason('forgotten', 'A recipient was forgotten, at an operator''s request.');
  waiting state[] := '{draft,held,blocked,queued,retrying,sending,dead}';
  doubtful boolean;
begin
  select * into m from messages where id = message for no key update;
  if m.state = 'sending' and m.handed_off_at is not null then
    perform refuse('wrong_state', format('Message %s is being handed to the provider, whose answer may name them. Nothing was changed.', message),
      'Run this again in a moment. If no relay is running, start one first.');
  end if;
  -- A draft that was never admitted has one fate for all its recipients.
  theirs := array(select i from drafts d, unnest(d.recipients) with ordinality as r (address, i)
                  where d.id = message and (address ~ pattern or m.account_id = 0));
  -- A retry goes to everyone who bounced or is in doubt, so such a message cannot go on without them.
  doubtful := exists (select from unnest(theirs) as i where m.fates[i] in ('bounced', 'unconfirmed') or i = any (m.doubted) and m.fates[i] = any (waiting));
  cancelled := exists (select from unnest(theirs) as i where m.fates[i] = any (waiting));

  if cancelled or doubtful and not is_settled(m) then
    for i in 1 .. cardinality(m.fates) loop
      if m.fates[i] = any (waiting) and (doubtful or i = any (theirs)) then
        m.fates[i] := case when m.fates[i] in ('queued', 'retrying', 'sending') then allowing_for_doubt('cancelled', i = any (m.doubted)) else 'cancelled' end;
        m.reasons := coalesce(m.reasons, array_fill(null::jsonb, array[cardinality(m.fates)]));
        m.reasons[i] := why;
      elsif m.fates[i] = 'sending' then
        -- The relay's claim names them, so its mark will be refused and the others need a new one.
        m.fates[i] := 'queued';
      end if;
    end loop;
    update messages set fates = m.fates, reasons = m.reasons, changed_at = now(),
      open_attempt = case when doubtful or state = 'sending' then null else open_attempt end,
      discarded_at = case when doubtful then now() else discarded_at end
    where id = message returning * into m;
  end if;
  insert into history (message_id, actor, event, state, attempt, reason) values (message, actor, 'forgotten', m.state, m.attempt, why);

  delete from intake where message_id = message;
  delete from callbacks where message_id = message;
  update drafts set
    recipients = case when m.account_id = 0 then '{(forgotten)}' else recipients end,
    envelope = without_mailbox(envelope, pattern), metadata = null
  where id = message;
  shared := not is_settled(m);
  if shared then
    update messages set secret = true where id = message;
  else
    perform erase_on_record(array[message], actor);
  end if;
end $$;

-- Ends what was addressed to the person.
create function forget_messages(person text, pattern text, actor text)
returns table (id uuid, cancelled boolean, shared boolean) language plpgsql as $$
declare
  ids uuid[] := array(
    select message_id from addressees where address = person
    union
    select message_id from intake where concat_ws(' ', raw ->> 'to', raw ->> 'cc', raw ->> 'bcc') ~ pattern
    union
    select d.id from messages m join drafts d using (id)
    where m.account_id = 0 and m.state in ('dead', 'cancelled') and d.recipients[1] ~ pattern
    order by 1
  );
begin
  return query select message, done.* from unnest(ids) as message, forget_in_message(message, pattern, actor) as done;
  delete from addressees where address = person;
  delete from mail_reports where encode(raw, 'escape') ~ pattern;
  update drafts set key = forgotten_key(key) where key ~ pattern and forgotten_key(key) is not null;
  delete from exemptions where address = person;
  update suppressions set address = null where address_hash = address_hash(person);
end $$;

-- Mail to others that quotes the address is sent as it was written, and erased as soon as it is settled.
create function erase_once_settled(pattern text, hint text) returns setof uuid language sql as $$
  update drafts set envelope = without_mailbox(envelope, pattern) where envelope::text ~ hint and envelope ->> 'replyTo' ~ pattern;
  update messages m set secret = true from drafts d
  where d.id = m.id and not is_settled(m) and concat(d.envelope, d.body) ~ hint
    and redacted(jsonb_build_array(d.envelope, d.body), pattern) <> jsonb_build_array(d.envelope, d.body)
  returning m.id;
$$;

-- Replaces the address in every column of every table, so that a new table cannot be overlooked.
-- Where a change would break something, the rows are counted as `kept` instead.
create function redact_everywhere(pattern text, hint text)
returns table (place text, changed bigint, kept bigint) language plpgsql as $$
declare
  c record;
  replacement text;
  holds_it text;
begin
  for c in
    select t.oid::regclass as tab, t.relname, a.attname, a.atttypid::regtype as type,
      a.attname = 'key' or exists (select from pg_index where indrelid = t.oid and indisunique and a.attnum = any (indkey))
        or (t.relname, a.attname) in (('accounts', 'sender'), ('intake', 'raw'), ('decisions', 'forbids')) as is_needed
    from pg_class t join pg_attribute a on a.attrelid = t.oid and a.attnum > 0 and not a.attisdropped
    where t.relnamespace = 'outbox'::regnamespace and t.relkind = 'r' and a.atttypid = any ('{text,text[],json,jsonb,jsonb[]}'::regtype[])
    -- The small tables are the busy ones, and their rows stay locked until the end.
    order by pg_table_size(t.oid) desc, a.attnum
  loop
    place := c.relname || '.' || c.attname;
    replacement := format(case c.type
      when 'text'::regtype then 'redacted(%I, $1)'
      when 'json'::regtype then 'redacted(%I::jsonb, $1)::json'
      when 'jsonb'::regtype then 'redacted(%I, $1)'
      else 'array(select redacted(item, $1) from unnest(%I) as item)'
    end, c.attname);
    holds_it := format('%I::text ~ $2 and to_jsonb(%s) <> to_jsonb(%1$I)', c.attname, replacement);
    if place in ('drafts.envelope', 'drafts.body') then
      holds_it := holds_it || ' and (select is_settled(m) from messages m where m.id = drafts.id)';
    end if;
    changed := 0;
    kept := 0;
    if c.is_needed then
      execute format('select count(*) from %s where %s', c.tab, holds_it) into kept using pattern, hint;
    else
      execute format('update %s set %I = %s where %s', c.tab, c.attname, replacement, holds_it) using pattern, hint;
      get diagnostics changed = row_count;
    end if;
    if changed + kept > 0 then
      return next;
    end if;
  end loop;
end $$;

create function keep_redacted() returns trigger language plpgsql as $$
begin
  if current_setting('outbox.forgetting', true) = 'on' then
    new.redacted_from := coalesce(old.redacted_from, md5(old.finding::text));
  elsif md5(new.finding::text) = old.redacted_from then
    new.finding := old.finding;
  else
    new.redacted_from := null;
  end if;
  return new;
end $$;

create trigger keep_redacted before update of finding on incidents for each row execute function keep_redacted();

create function drop_row() returns trigger language plpgsql as $$
begin
  return null;
end $$;

-- Evidence that comes after a person was forgotten no longer knows whom to suppress.
create trigger suppress_nobody before insert on suppressions for each row when (new.address = '(forgotten)') execute function drop_row();
