/** A million messages by state: mostly sent, with a backlog and far more trouble than a healthy outbox has. */
export const population = { sent: 790_000, queued: 50_000, blocked: 50_000, held: 10_000, dead: 100_000 };

/** Writes the rows directly, since sending them would take minutes. The tables' own triggers still count them. */
export async function fillOutbox(sql, agentId, accountId) {
  for (const [state, count] of Object.entries(population)) {
    const code = { blocked: "rate_gate", held: "hold_requested", dead: "recipient_refused" }[state];
    await sql`
      with made as materialized (
        select outbox_routines.new_id() as id, n, now() - (${count} - n) * interval '1 second' as at,
               case when ${code ?? null}::text is not null then outbox_routines.reason(${code ?? null}, 'As the benchmark says.') end as why
        from generate_series(1, ${count}::integer) as n
      ), drafted as (
        insert into outbox.drafts (id, agent_id, fingerprint, channel, kind, recipients, envelope, body, body_bytes, created_at)
        select id, ${agentId}, uuid_send(id), 'email', 'general', array['person' || n || '@example.com'], '{"to":[]}', '{}', 2, at
        from made
      ), logged as (
        insert into outbox.history (message_id, at, actor, event, state, attempt, reason)
        select id, at, 'benchmark', 'drafted', ${state}, 0, why from made
      )
      insert into outbox.messages (id, agent_id, account_id, priority, fates, reasons, receipt, changed_at, due_at, expires_at)
      select id, ${agentId}, ${accountId}, 'normal', array[${state}::outbox.state], array[why],
             case when ${state} = 'sent' then '{"provider":"smtp"}'::jsonb end, at, at, now() + interval '1 day'
      from made`;
  }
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
