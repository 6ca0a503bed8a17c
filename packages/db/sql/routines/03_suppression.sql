-- Suppression: people who must not be written to, whoever approves.

create function address_hash(person text) returns bytea language sql stable as $$
  select sha256(convert_to(person, 'UTF8'))
$$;

create function suppression_objection(people text[]) returns setof jsonb language sql stable as $$
  select reason('suppressed', format('%s is suppressed: %s', person, s.reason ->> 'message'))
  from unnest(people) as person join suppressions s on s.address_hash = address_hash(person) limit 1
$$;

-- The first reason is kept.
create function suppress(person text, why jsonb, actor text) returns void language plpgsql security definer as $$
begin
  perform commit_durably();
  insert into suppressions values (address_hash(person), person, why, actor) on conflict do nothing;
  perform rescreen(array(select message_id from addressees where address = person));
end $$;

create function unsuppress(person text) returns void language plpgsql security definer as $$
begin
  delete from suppressions where address_hash = address_hash(person);
  if not found then
    perform refuse('not_found', format('%s is not suppressed.', person), 'See who is: outbox suppress list');
  end if;
end $$;

-- Of other agents' messages, an agent learns only the id, kind, state and time.
create function describe_recipient(person text, agent integer) returns json language sql stable security definer as $$
  select json_build_object(
    'address', person,
    'suppressed', exists (select from suppression_objection(array[person])),
    'messages', array(
      select json_strip_nulls(json_build_object(
        'id', m.id, 'kind', d.kind, 'state', m.fates[s.position], 'createdAt', iso(d.created_at),
        'subject', case when d.agent_id = coalesce(agent, d.agent_id) then d.envelope ->> 'subject' end
      ))
      from (select * from addressees where address = person order by message_id desc limit 20) as s
      join messages m on m.id = s.message_id join drafts d on d.id = s.message_id
      order by m.id desc
    )
  )
$$;

call allow('api', 'suppress', 'unsuppress', 'suppressions', 'describe_recipient');
