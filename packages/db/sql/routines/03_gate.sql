-- Makes every check of policy atomic. It is a table's lock because any login could hold an advisory one.
create function take_admission_turn() returns void language plpgsql as $$
begin
  if current_setting('transaction_isolation') <> 'read committed' then
    raise exception 'The guards need default_transaction_isolation = read committed. Use a login from: outbox login add';
  end if;
  lock table overall_cap in share row exclusive mode;
end $$;

-- The rule that a draft falls under. A kind that is undeclared, not granted or not earned counts as `general`.
create function rule_for(kind text, granted text[], channel channel, envelope json) returns setof kinds language sql stable as $$
  select * from kinds where name = coalesce((
    select k.name from kinds k
    where k.name = kind and (not k.granted_only or k.name = any (granted))
      and not (k.needs_thread and channel = 'email' and envelope -> 'inReplyTo' is null)
  ), 'general')
$$;

-- How long the gate's verdict holds. A message that waits longer is asked about again, so a backlog cannot burst through.
create function clearance(per interval) returns interval language sql immutable as $$
  select least(per, interval '1 hour')
$$;

-- Null if each of these people may get another message under this rule. A slot counts while its recipient may have
-- a copy or be about to get one, so one who certainly has none gives it back without a write.
create function gate_objection(people text[], rule kinds, self uuid) returns jsonb language plpgsql stable as $$
begin
  return (
    select reason('rate_gate', format(
      '%s may get %s %s in %s, and has had %s. The gate reopens at %s.',
      person, limits.most, concat_ws(' ', limits.kind, case limits.most when 1 then 'message' else 'messages' end),
      spoken(limits.per), case limits.most when 1 then 'message ' else 'them, starting with ' end || oldest.message_id,
      iso(oldest.slot_at + limits.per)
    )) || jsonb_build_object('earlier', oldest.message_id, 'reopensAt', iso(oldest.slot_at + limits.per), 'countedAs', rule.name)
    from unnest(people) as person,
      (select rule.name, rule.most, rule.per union all select null, most, per from overall_cap where not rule.outside_cap)
        as limits (kind, most, per),
      lateral (
        select s.message_id, s.slot_at from addressees s join messages m on m.id = s.message_id
        where s.address = person and s.slot_at > now() - limits.per and s.message_id is distinct from self
          and m.fates[s.position] not in ('held', 'blocked', 'dead', 'bounced', 'cancelled')
          and coalesce(s.slot_kind = limits.kind, s.slot_kind not in (select name from kinds where outside_cap))
        order by s.slot_at desc offset limits.most - 1 limit 1
      ) as oldest
    where not exists (select from exemptions where address = person)
    order by oldest.slot_at + limits.per desc limit 1
  );
end $$;

create function describe_gate() returns json language sql stable security definer as $$
  select json_build_object(
    'kinds', array(
      select json_build_object(
        'name', name, 'limit', most, 'per', spoken(per), 'outsideCap', outside_cap, 'grantedOnly', granted_only
      ) from kinds order by name <> 'general', name
    ),
    'overall', (select json_build_object('limit', most, 'per', spoken(per)) from overall_cap),
    'exempt', array(select address from exemptions order by 1)
  )
$$;

-- What is null stays as it is, or for a new kind is as strict as `general` is by default.
create function set_kind(kind text, new_most integer, new_per interval, outside boolean, granted boolean)
returns void language plpgsql security definer as $$
begin
  if kind = 'general' and (outside or granted) then
    perform refuse('invalid', 'Every agent falls back on general, so it is open to all and inside the overall cap.',
      'Declare another kind, or raise the cap: outbox gate overall');
  end if;
  insert into kinds (name, most, per) values (kind, 1, '22 hours') on conflict do nothing;
  update kinds set
    most = coalesce(new_most, most), per = coalesce(new_per, per),
    outside_cap = coalesce(outside, outside_cap), granted_only = coalesce(granted, granted_only)
  where name = kind;
end $$;

create function remove_kind(kind text) returns void language plpgsql security definer as $$
begin
  if kind in ('general', 'reply', 'otp') then
    perform refuse('invalid', format('%s is built in.', kind), format('Change its figures: outbox gate set %s', kind));
  end if;
  delete from kinds where name = kind;
  if not found then
    perform refuse('not_found', format('There is no kind called %s.', kind), 'See the kinds: outbox gate');
  end if;
end $$;

create function set_overall_cap(new_most integer, new_per interval) returns void language sql security definer as $$
  update overall_cap set most = coalesce(new_most, most), per = coalesce(new_per, per)
$$;

create function set_exempt(person text, exempt boolean, actor text) returns void language sql security definer as $$
  delete from exemptions where address = person;
  insert into exemptions select person, actor where exempt;
$$;

create function exempt_operator(person text) returns void language sql security definer as $$
  delete from exemptions where actor = 'OPERATOR_EMAIL' and address <> person;
  insert into exemptions values (person, 'OPERATOR_EMAIL') on conflict do nothing;
$$;

call allow('api', 'describe_gate', 'set_kind', 'remove_kind', 'set_overall_cap', 'set_exempt', 'exempt_operator');
call allow('relay', 'exempt_operator');
