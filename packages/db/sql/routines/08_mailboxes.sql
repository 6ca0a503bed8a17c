-- Relays take turns at reading each account's mailbox, and share their place in it.

-- A restart often brings a corrected password, so the mailbox is due at once.
create function register_mailbox(account integer, every interval) returns void language sql security definer as $$
  insert into mailboxes (account_id, period) values (account, every)
  on conflict (account_id) do update set period = every, due_at = now(), read_at = now()
$$;

-- Gives the place, unless the mailbox is not due or another relay is at it.
create function claim_mailbox(account integer, every interval, lease interval) returns jsonb language sql security definer as $$
  update mailboxes set period = every, due_at = now() + lease where account_id = account and due_at <= now() returning place
$$;

-- In trouble the waits grow, up to five minutes, since providers lock an account whose login keeps failing.
create function release_mailbox(account integer, new_place jsonb, why jsonb, more boolean)
returns void language sql security definer as $$
  update mailboxes set
    place = new_place, trouble = why, read_at = now(),
    trouble_since = case when why is not null then coalesce(trouble_since, now()) end,
    due_at = now() + case
      when why is not null then greatest(period, least(interval '5 minutes', now() - trouble_since) * (trouble is not null)::integer)
      when more then '0'
      else coalesce(period, '0')
    end
  where account_id = account
$$;

call allow('relay', 'register_mailbox', 'claim_mailbox', 'release_mailbox');
