-- The review actions that apply to a message as it stands.
create function open_actions(m messages) returns text[] language sql immutable as $$
  select case
    when m.state = 'sending' then case when m.handed_off_at is null then '{cancel}'::text[] else '{}' end
    else array_remove(array[
      case when m.fates && '{dead,bounced,unconfirmed}' then 'retry' end,
      case when m.fates && '{held,blocked}' then 'approve' end,
      case when m.state = 'unconfirmed' then 'confirm' end,
      case when m.fates && '{held,blocked,dead,bounced,unconfirmed}' and m.discarded_at is null then 'discard' end,
      case when m.fates && '{draft,held,blocked,queued,retrying}' then 'cancel' end
    ], null)
  end
$$;

-- What searches and reviews pick messages by. A query that names no column of the draft does not read it.
create view message_index as
select
  m.id, m.agent_id, m.account_id, d.id as draft_id, d.key, d.kind, m.state, m.changed_at, open_actions(m) as actions,
  m.fates && '{dead,unconfirmed,bounced}' and m.discarded_at is null as needs_review, m.released_at,
  -- Of the recipient who most needs a person, as the watchdog counts it.
  m.fates[worst.i] as trouble, m.reasons[worst.i] ->> 'message' as reply,
  coalesce(m.reasons[worst.i] ->> 'code', 'unknown') as code
from messages m
left join drafts d on d.id = m.id
cross join lateral (
  select coalesce(array_position(m.fates, 'unconfirmed'), array_position(m.fates, 'dead'),
                  array_position(m.fates, 'bounced'), array_position(m.fates, m.state))
) as worst (i);

-- A message as users see it, beside the columns that lists filter on.
create view message_views as
select
  m.id, d.agent_id, d.key, d.kind, m.state, review.needed as needs_review,
  json_build_object(
    'id', m.id,
    'state', m.state,
    'duplicate', false,
    'attempts', m.tries,
    'reason', m.reasons[array_position(m.fates, m.state)],
    'receipt', m.receipt,
    'recipients', (
      select coalesce(json_agg(json_strip_nulls(
        json_build_object('address', address, 'state', m.fates[i], 'reason', m.reasons[i])
      ) order by i), '[]')
      from unnest(d.recipients) with ordinality as recipient (address, i)
    ),
    'needsReview', review.needed,
    'channel', d.channel,
    'account', (select name from accounts where id = m.account_id),
    'agent', (select name from agents where id = m.agent_id),
    'key', d.key,
    'kind', d.kind,
    'priority', m.priority,
    'run', d.run,
    'metadata', d.metadata,
    'createdAt', iso(d.created_at),
    'dueAt', iso(m.due_at),
    'expiresAt', iso(m.expires_at)
  ) as message,
  d.envelope,
  (select sandbox from installation)
from messages m
join drafts d using (id)
cross join lateral (select m.fates && '{dead,unconfirmed,bounced}' and m.discarded_at is null) as review (needed);

create view agent_names as select id, name from agents;

create view account_senders as select id, name, sender from accounts;

call allow('api', 'message_views', 'message_index', 'open_actions', 'agent_names', 'account_senders');
call allow('api', 'drafts', 'addressees', 'history', 'corrections', 'iso');
-- A connection caches an index's expression as its first reader may see it. If that reader may not inline this function,
-- no later query matches `messages_by_cause`, and each look at health reads every message.
call allow('api', 'review_cause');
