create function receipt_facts() returns json[] language sql stable as $$
  select array(
    select json_build_object(
      'accountId', a.id,
      'mailbox', (
        select json_build_object(
          'periodMs', milliseconds(period), 'readAt', iso(read_at), 'trouble', b.trouble, 'troubleSince', iso(b.trouble_since)
        ) from mailboxes b where account_id = a.id and period is not null
      ),
      'failedPolls', (
        select json_build_object('trouble', p.trouble, 'since', iso(since), 'latestAt', iso(latest_at))
        from failed_polls p where account_id = a.id and still_fails(p)
      ),
      'rejectedCallbacks', (
        select json_build_object('total', total, 'since', iso(since), 'latestAt', iso(latest_at))
        from rejected_callbacks where account_id = a.id and latest_at > now() - interval '1 day'
      )
    ) from accounts a
    -- Nothing real is sent from a sandbox, so nothing comes back.
    where retired_at is null and not (select sandbox from installation)
  )
$$;

insert into fact_sources values ('receipts', 'receipt_facts');
