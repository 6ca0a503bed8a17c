create type submission as (
  -- Drafts of one round share no key, content or recipient, so they can be judged side by side.
  round integer,
  -- The message that SQL's door has already stored for it.
  stored uuid,
  agent_id integer, key text, key_is_generated boolean, fingerprint bytea,
  channel channel, account text, kind text, priority priority,
  recipients text[], people text[], region text[], envelope json, body json,
  send_at timestamptz, expires_at timestamptz, hold jsonb, faults jsonb, run text, metadata jsonb
);

-- The earlier message that a draft repeats: by its key, or if its author gave none, by its content.
create function repeated_by(author integer, given_key text, key_is_generated boolean, content bytea)
returns table (id uuid, fingerprint bytea) language sql stable as $$
  select id, fingerprint from drafts
  where given_key is not null and is_by(agent_id, author) and key in (given_key, forgotten_key(given_key))
  union all (
    select id, fingerprint from drafts d join messages m using (id)
    where (given_key is null or key_is_generated)
      and is_by(d.agent_id, author) and d.fingerprint = content and is_repeatable(d.created_at, m.fates)
    order by d.created_at desc
  )
  limit 1
$$;

-- For an earlier draft that came through SQL, and has no fingerprint until it is admitted.
create function repeats_intake(draft record, earlier uuid) returns boolean language plpgsql stable as $$
begin
  return draft.account is null and draft.send_at is null and exists (
    select from intake where message_id = earlier and says_the_same(raw, draft.people, draft.envelope, draft.body)
  );
end $$;

-- The named account. Unnamed, it is `default` or the channel's only account, and never a guess among several.
create function account_for(wanted channel, named text) returns setof accounts language sql stable as $$
  select * from accounts a
  where channel = wanted and retired_at is null and (
    name = coalesce(named, 'default')
    or named is null and not exists (select from accounts b where b.channel = wanted and b.retired_at is null and b.id <> a.id)
  )
$$;

create function approval_reason(agent agents, people text[]) returns jsonb language sql stable as $$
  select case
    when agent.approval = 'always' then reason('approval_required', 'An operator approves all that this agent sends.')
    when agent.approval = 'new-recipients' and is_new_to(agent.id, people) then
      reason('new_recipient', 'An operator approves this agent''s first message to each recipient.')
  end
$$;

create type ruling as (verdict text, id uuid, detail jsonb);

create function admit_round(round submission[]) returns setof ruling language plpgsql as $$
#variable_conflict use_column
declare
  banned text[] := forbidden_kinds();
begin
  return query
  with identified as materialized (
    select s.*, a as agent, rule, account.id as account_id, is_abroad(s.region, account.region) as abroad,
      case when earlier.id is not null then
        coalesce(earlier.fingerprint = s.fingerprint, earlier.id is not distinct from s.stored or repeats_intake(s, earlier.id))
      end as same_content,
      coalesce(earlier.id, s.stored) as known_id, reopened.id as reopened_id,
      reopened.hold as earlier_hold, reopened.released_at is not null as approved,
      greatest(coalesce(reopened.waiting_since, now()), s.send_at) as due_at,
      (select f from jsonb_array_elements(s.faults) as f where f ->> 'check' <> all (a.waived_checks) limit 1) as fault,
      a.sql_role is not null and s.key is not null and not try_key(s.agent_id, s.key) and s.stored is null as busy
    from unnest(round) with ordinality as s
    join agents a on a.id = s.agent_id
    cross join rule_for(s.kind, a.granted_kinds, s.channel, s.envelope) as rule
    left join repeated_by(s.agent_id, s.key, s.key_is_generated, s.fingerprint) as earlier on true
    left join account_for(s.channel, s.account) as account on true
    -- A blocked message gets another try, and a stored draft its first.
    left join lateral (
      select m.id, d.hold, m.released_at, case when m.state = 'draft' then d.created_at end as waiting_since
      from messages m join drafts d on d.id = m.id
      where m.id = coalesce(earlier.id, s.stored) and (m.fates <@ '{blocked}' or m.id = s.stored and m.fates = '{draft}')
      for no key update of m skip locked
    ) as reopened on true
  ), checked as materialized (
    select *,
      case
        when busy then 'busy'
        when not same_content then 'key_conflict'
        when known_id is not null and reopened_id is null then 'duplicate'
        when fault is not null and coalesce(hold, earlier_hold) is null then 'fault'
        when account_id is null then 'no_account'
        when expires_at <= due_at then 'already_expired'
      end as refusal,
      case when not approved then coalesce(
        case when hold is not null and fault is not null then reason('content_check', fault ->> 'message') end,
        hold, earlier_hold, approval_reason(agent, people)
      ) end as held_for
    from identified
  ), screened as materialized (
    -- A held or scheduled message meets the gate when it becomes due.
    select *, coalesce(reopened_id, new_id()) as id, case when refusal is null then (select * from objection(
      people, (agent).allow, abroad, kind, banned, rule, reopened_id,
      case when held_for is null and due_at <= now() then '{}'::text[] else '{rate_gate}' end
    )) end as objected,
    case channel when 'email' then (agent).daily_mails else (agent).daily_texts end as daily_limit
    from checked
  ), counted as materialized (
    select *, coalesce(objected, case
      when count(*) filter (where refusal is null and objected is null) over line
        + first_value(case when is_first then used_near(agent_id, channel, greatest(due_at, now())) end) over line > daily_limit
      then reason('daily_limit', format('The agent may send %s %s a day, and has.', daily_limit,
                                        case channel when 'email' then 'mails' else 'texts' end))
    end) as blocked_for
    from (select *, row_number() over (partition by agent_id, channel order by ordinality) = 1 as is_first from screened) as s
    window line as (partition by agent_id, channel order by ordinality)
  ), admitted as materialized (
    select *,
      case when blocked_for is not null then 'blocked' when held_for is not null then 'held' else 'queued' end::state as fate,
      coalesce(blocked_for - '{earlier,reopensAt,countedAs}'::text[], held_for) as why,
      blocked_for is null and held_for is null and due_at <= now() as takes_slots
    from counted where refusal is null
  ), wrote_drafts as (
    insert into drafts as d (
      id, agent_id, key, fingerprint, channel, kind, recipients, people, hold, abroad, envelope, body, body_bytes, run, metadata
    )
    select id, agent_id, key, fingerprint, channel, kind, recipients, nullif(people, recipients), held_for, abroad,
           envelope, body, octet_length(body::text), run, metadata
    from admitted
    on conflict (id) do update set (fingerprint, channel, kind, recipients, people, hold, abroad, envelope, body, body_bytes, run, metadata) = (
      excluded.fingerprint, excluded.channel, excluded.kind, excluded.recipients, excluded.people, excluded.hold,
      excluded.abroad, excluded.envelope, excluded.body, excluded.body_bytes, excluded.run, excluded.metadata
    )
  ), wrote_addressees as (
    insert into addressees
    select person, id, i, case when takes_slots then now() end, (rule).name
    from admitted, unnest(people) with ordinality as recipient (person, i)
    on conflict (address, message_id) do update set slot_at = excluded.slot_at, slot_kind = excluded.slot_kind
  ), wrote_messages as (
    insert into messages (id, agent_id, account_id, priority, secret, fates, reasons, due_at, expires_at, cleared_until)
    select id, agent_id, account_id, coalesce(priority, (rule).priority, 'normal'), (rule).secret,
      array_fill(fate, array[cardinality(people)]), case when why is not null then array_fill(why, array[cardinality(people)]) end,
      due_at, coalesce(expires_at, due_at + coalesce((rule).lifetime, default_lifetime(channel))),
      case when takes_slots then now() + clearance((rule).per) else '-infinity' end
    from admitted
    on conflict (id) do update set (account_id, priority, secret, fates, reasons, due_at, expires_at, cleared_until, changed_at) = (
      excluded.account_id, excluded.priority, excluded.secret, excluded.fates, excluded.reasons, excluded.due_at,
      excluded.expires_at, excluded.cleared_until, now()
    )
  ), wrote_usage as (
    insert into usage as u
    select agent_id, channel, date_trunc('hour', greatest(due_at, now()), 'UTC'), count(*) from admitted
    where fate <> 'blocked' group by 1, 2, 3
    on conflict (agent_id, channel, hour) do update set total = u.total + excluded.total
  ), wrote_history as (
    insert into history (message_id, actor, event, state, attempt, reason)
    select id, 'agent:' || (agent).name, case when reopened_id is null then 'drafted' when id = stored then 'admitted' else 'repeated' end,
           fate, 0, why
    from admitted
  )
  select coalesce(refusal, case when reopened_id is null or id = stored then 'created' else 'repeated' end),
    case when refusal is null then id when refusal in ('duplicate', 'key_conflict') then known_id end,
    case refusal
      when 'fault' then fault
      when 'no_account' then to_jsonb(array(select name from accounts a where a.channel = c.channel and retired_at is null order by 1))
      else blocked_for
    end
  from counted c order by ordinality;
end $$;

-- The one way in. It answers each draft in order. Admissions take turns; callers gain speed by batching.
create function admit(submissions json)
returns table (verdict text, detail jsonb, message json, envelope json, sandbox boolean)
language plpgsql security definer as $$
declare
  together submission[];
  rulings ruling[];
begin
  perform commit_durably(), take_admission_turn();
  for together in
    select array_agg(s.draft order by s.i)
    from (select draft, row_number() over () as i from json_populate_recordset(null::submission, submissions) as draft) as s
    group by (s.draft).round order by (s.draft).round
  loop
    rulings := array(select admit_round(together));
    return query
    select r.verdict, r.detail, v.message, v.envelope, v.sandbox
    from unnest(rulings) with ordinality as r left join lateral (select * from message_views where id = r.id offset 0) as v on true
    order by r.ordinality;
  end loop;
end $$;

call allow('api', 'admit');
call allow('relay', 'admit');
