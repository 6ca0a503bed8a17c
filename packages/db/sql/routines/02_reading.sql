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

call allow('api', 'message_views', 'agent_names', 'drafts', 'addressees', 'history', 'iso');
