create function register_account(channel text, name text, sender text, rate_limit integer, rate_window interval, region text[])
returns integer language sql security definer as $$
  insert into accounts as a (channel, name, sender, rate_limit, rate_window, region) values ($1::channel, $2, $3, $4, $5, $6)
  on conflict (channel, name) do update set
    sender = $3, rate_limit = $4, rate_window = $5, region = $6, retired_at = null,
    -- A restart often brings a corrected password, so a resting account is probed at once.
    resting_until = case when a.trouble is not null then now() end, probes = 0
  returning id
$$;

create function rest_account(account integer, why jsonb) returns void language sql security definer as $$
  update accounts set
    trouble = why,
    trouble_since = coalesce(trouble_since, now()),
    resting_until = coalesce(resting_until, now() + interval '1 second')
  where id = account
$$;

create function end_rest(account integer) returns void language sql security definer as $$
  update accounts set trouble = null, trouble_since = null, resting_until = null, probes = 0 where id = account;
  select pg_notify('outbox_due', account::text);
$$;

-- Books the next probe as this one starts, so that the fleet sends one at a time and a lost one blocks nothing.
create function book_next_probe(account integer) returns void language sql as $$
  update accounts set
    probes = probes + 1,
    resting_until = now() + least(interval '5 minutes', interval '2 seconds' * 2 ^ least(probes, 10))
  where id = account
$$;

-- How many more messages the rate limit allows now. A claim holds a slot until its hand-off takes one.
create function rate_allowance(account accounts) returns integer language sql stable as $$
  select account.rate_limit
    - (select count(*) from rate_slots where account_id = account.id and free_at > now())
    - (select count(*) from messages where state = 'sending' and account_id = account.id and handed_off_at is null)
$$;

call allow('relay', 'register_account', 'rest_account');
