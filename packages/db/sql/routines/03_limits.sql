-- What one agent may do, by its own row in `agents`.

create function matches_pattern(person text, pattern text) returns boolean language sql immutable as $$
  -- A number's prefix must not let in an address that starts with the same digits.
  select (pattern = '*' or (pattern like '%@%') = (person like '%@%'))
    and person like replace(regexp_replace(pattern, '[%_\\]', '\\\&', 'g'), '*', '%')
$$;

-- An unknown country, such as that of a Messaging Service, contradicts none.
create function is_abroad(region text[], home text[]) returns boolean language sql immutable as $$
  select coalesce(region[1] <> home[1] or region[2] <> home[2], false)
$$;

create function allowance_objection(people text[], allow text[], abroad boolean) returns jsonb language plpgsql stable as $$
begin
  if allow = '{}' then
    return case when abroad then
      reason('recipient_not_allowed', format('%s is outside the sender''s country, and the agent may text only inside it.', people[1]))
    end;
  end if;
  return (
    select reason('recipient_not_allowed', format('%s is not among the agent''s allowed recipients.', person))
    from unnest(people) as person
    where not exists (select from unnest(allow) as pattern where matches_pattern(person, pattern)) limit 1
  );
end $$;

-- Messages count when they are due, so scheduling cannot pile several days' allowance onto one.
create function used_near(agent integer, used_channel channel, due timestamptz) returns integer language plpgsql stable as $$
begin
  return (
    -- The fullest of the days that the hour falls in.
    select max(day.total) from (
      select hour, sum(total) over (order by hour range interval '23 hours' preceding) as total
      from (
        select hour, total from usage
        where agent_id = agent and channel = used_channel and hour > due - interval '24 hours' and hour <= due + interval '23 hours'
        union all select date_trunc('hour', due, 'UTC'), 0
      ) as hours
    ) as day
    where hour > due - interval '1 hour'
  );
end $$;

create function is_new_to(agent integer, people text[]) returns boolean language plpgsql stable as $$
begin
  return exists (
    select from unnest(people) as person where (
      select s.message_id from addressees s where s.address = person and (
        select agent_id = agent and fates[s.position] in ('sent', 'delivered') from messages where id = s.message_id
      ) limit 1
    ) is null
  );
end $$;

create function describe_agents() returns json language sql stable security definer as $$
  select coalesce(json_agg(json_build_object(
    'name', name, 'createdAt', iso(created_at), 'revokedAt', iso(revoked_at), 'sql', sql_role is not null,
    'dailyMails', daily_mails, 'dailyTexts', daily_texts, 'approve', approval, 'allow', allow,
    'kinds', granted_kinds, 'waive', waived_checks,
    'mailsToday', used_near(id, 'email', now()), 'textsToday', used_near(id, 'sms', now())
  ) order by name), '[]')
  from agents where id > 0
$$;

call allow('api', 'describe_agents');
