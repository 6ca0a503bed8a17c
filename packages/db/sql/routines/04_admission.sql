create type submission as (
  agent_id integer, key text, fingerprint text, channel channel, account text, kind text, priority priority,
  recipients text[], envelope json, body json, send_at timestamptz, expires_at timestamptz,
  hold boolean, source text, run text, metadata jsonb
);

-- The earlier message that a draft repeats, by its key or else by its content.
create function repeated_by(draft submission, out id uuid, out same_content boolean) language plpgsql stable as $$
begin
  if draft.key is not null then
    select d.id, d.fingerprint = decode(draft.fingerprint, 'hex') into id, same_content
    from drafts d where d.agent_id = draft.agent_id and d.key = draft.key;
  else
    select d.id, true into id, same_content
    from drafts d join messages m on m.id = d.id
    where d.agent_id = draft.agent_id and d.fingerprint = decode(draft.fingerprint, 'hex')
      and d.created_at > now() - interval '22 hours'
      and not m.fates <@ '{dead,cancelled,bounced}'
    order by d.created_at desc limit 1;
  end if;
end $$;

-- The named account. Unnamed, it is `default` or the channel's only account, and never a guess among several.
create function account_for(draft submission) returns integer language plpgsql stable as $$
begin
  return (
    select coalesce(
      min(id) filter (where name = coalesce(draft.account, 'default')),
      case when draft.account is null and count(*) = 1 then min(id) end
    )
    from accounts where channel = draft.channel and retired_at is null
  );
end $$;

create function hold_reason(draft submission) returns jsonb language sql stable as $$
  select case
    when draft.source = 'external' then reason('external_source', 'The instruction came from external content, so an operator must approve it.')
    when draft.hold then reason('hold_requested', 'The agent asked for an operator''s approval.')
  end
$$;

create function admit_one(draft submission, out verdict text, out id uuid, out detail json) language plpgsql as $$
declare
  earlier record := repeated_by(draft);
  account integer;
  due timestamptz := greatest(now(), draft.send_at);
  why jsonb := hold_reason(draft);
  fate state := case when why is null then 'queued' else 'held' end;
  size integer := cardinality(draft.recipients);
begin
  if earlier.id is not null then
    id := earlier.id;
    verdict := case when earlier.same_content then 'duplicate' else 'key_conflict' end;
    return;
  end if;
  account := account_for(draft);
  if account is null then
    verdict := 'no_account';
    detail := to_json(array(select name from accounts where channel = draft.channel and retired_at is null order by 1));
    return;
  end if;
  if draft.expires_at <= due then
    verdict := 'already_expired';
    return;
  end if;

  id := new_id();
  verdict := 'created';
  with stored as (
    insert into drafts (id, agent_id, key, fingerprint, channel, kind, recipients, envelope, body, body_bytes, run, metadata)
    values (id, draft.agent_id, draft.key, decode(draft.fingerprint, 'hex'), draft.channel, draft.kind,
            draft.recipients, draft.envelope, draft.body, octet_length(draft.body::text), draft.run, draft.metadata)
  ), indexed as (
    insert into addressees select distinct lower(address), id from unnest(draft.recipients) as address
  ), queued as (
    insert into messages (id, agent_id, account_id, priority, fates, reasons, due_at, expires_at, cleared_until)
    values (id, draft.agent_id, account, coalesce(draft.priority, 'normal'), array_fill(fate, array[size]),
            case when why is not null then array_fill(why, array[size]) end,
            due, coalesce(draft.expires_at, due + default_lifetime(draft.channel)),
            case when fate = 'queued' and due = now() then cleared_for_now() else '-infinity' end)
  )
  insert into history (message_id, actor, event, state, attempt, reason)
  select admit_one.id, 'agent:' || name, 'drafted', fate, 0, why from agents where agents.id = draft.agent_id;
end $$;

-- Answers each draft in order. Admissions take turns, which makes every check atomic; callers gain speed by batching.
create function admit(submissions json)
returns table (verdict text, detail json, message json, envelope json, sandbox boolean)
language plpgsql security definer as $$
declare
  draft submission;
  answer record;
begin
  perform commit_durably(), take_admission_turn();
  for draft in select * from json_populate_recordset(null::submission, submissions) loop
    answer := admit_one(draft);
    verdict := answer.verdict;
    detail := answer.detail;
    select v.message, v.envelope, v.sandbox into message, envelope, sandbox from message_views v where v.id = answer.id;
    return next;
  end loop;
end $$;

call allow('api', 'admit');
