/**
 * Writes messages straight into the tables, as admission and the relay would have left them, spread over the latest
 * `span`. Of each hundred, `troubled` are dead, as many blocked and as many queued; a few are held or unconfirmed.
 */
export async function fill(sql, accountId, count, span, troubled = 1) {
  await sql.begin(async (tx) => {
    await tx`set local search_path = outbox, outbox_routines`;
    await tx`
      create temporary table plan on commit drop as
      select n, at, (left(replace(lowest_id_at(at)::text, '-', ''), 12) || '70008' || lpad(to_hex(n), 15, '0'))::uuid as id,
             (array(select id from agents where id > 0 order by id))[1 + n / 100 % (select count(*) from agents where id > 0)] as agent_id,
             'person' || n % 200000 || '@example.com' as address, fate::state,
             case when code is not null then reason(code, '550 5.1.1 The provider gave this as its reason.') end as why
      from generate_series(1, ${count}::integer) as n,
        lateral (select now() - ${span}::interval * (1 - n::float / ${count})) as time (at),
        lateral (
          select case
            when n % 100 < 3 * ${troubled}::integer then ('{dead,blocked,queued}'::text[])[1 + n % 100 % 3]
            when n % 5000 = 98 then 'held' when n % 20000 = 99 then 'unconfirmed' else 'sent'
          end
        ) as outcome (fate),
        lateral (
          select case fate
            when 'dead' then 'recipient_refused' when 'blocked' then 'rate_gate'
            when 'held' then 'hold_requested' when 'unconfirmed' then 'no_answer'
          end
        ) as cause (code)`;
    await tx`
      insert into drafts (id, agent_id, key, fingerprint, channel, kind, recipients, envelope, body, body_bytes, created_at)
      select id, agent_id, 'order-' || n, sha256(int4send(n)), 'email', case when n = 6 then 'rare' else 'general' end,
             array[address], json_build_object('to', array[json_build_object('address', address)], 'subject', 'Order ' || n),
             json_build_object('text', repeat('Your order is on its way. ', 12)), 320, at
      from plan`;
    await tx`insert into addressees select address, id, 1, at, 'general' from plan order by 1, 2`;
    await tx`
      insert into messages (id, agent_id, account_id, priority, fates, reasons, receipt, changed_at, due_at, expires_at)
      select id, agent_id, ${accountId}, 'normal', array[fate], case when why is not null then array[why] end,
             case when fate = 'sent' then
               jsonb_build_object('provider', 'smtp', 'id', '<' || id || '@example.com>', 'response', '250 OK', 'at', now())
             end, at, at, at + interval '72 hours'
      from plan`;
    await tx`
      insert into history (message_id, at, actor, event, state, attempt, reason)
      select id, at, 'relay:bench', 'settled', fate, 1, why from plan`;
  });
  while ((await sql`select from outbox.state_changes limit 1`).count > 0) {
    await sql`select outbox_routines.fold_state_changes()`;
  }
  // As the watchdog and autovacuum would have, over the time that it took to send them.
  await sql`vacuum analyze outbox.drafts, outbox.addressees, outbox.messages, outbox.history, outbox.state_changes`;
}

/** Half by interval and half by cron, each with a run under way. One in ten is late. */
export async function addMonitors(sql, agentId, count) {
  await sql`
    with added as (
      insert into outbox.monitors (agent_id, slug, period, cron, time_zone, grace, due_at, finished_at)
      select ${agentId}, 'job-' || n, case when n % 2 = 0 then interval '1 hour' end,
             case when n % 2 = 1 then '0 4 * * *' end, case when n % 2 = 1 then 'America/New_York' end,
             '1 hour', now() + case when n % 10 = 0 then interval '-2 hours' else '1 hour' end, now() - interval '3 hours'
      from generate_series(1, ${count}::integer) as n returning id
    )
    insert into outbox.open_runs select id, gen_random_uuid() from added`;
}
