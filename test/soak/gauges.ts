import { execFileSync } from "node:child_process";

/** Tables that keep a row for every message, or for every text, by design. */
const records = ["drafts", "messages", "addressees", "history", "follow_ups"];

/** One reading of all that could leak. `services` are running processes, by name. */
export async function readGauges(sql, services) {
  const gauges = {};
  for (const [name, { pid }] of Object.entries(services)) {
    gauges[`${name} MB`] = Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)], { encoding: "utf8" })) / 1024;
  }
  const [database] = await sql`
    with tables as (
      select *, pg_total_relation_size(relid) as bytes, relname = any (${records}) as is_record from pg_stat_user_tables
    )
    select
      (select count(*) from pg_stat_activity where datname = current_database() and usename is not null)::float
        as "connections",
      (select count(*) from outbox.messages)::float as "messages",
      (select sum(body_bytes) from outbox.drafts where erased_at is null)::float / 1024 as "content kB",
      sum(bytes) filter (where schemaname = 'outbox_bullmq')::float / 1024 as "BullMQ kB",
      sum(n_live_tup) filter (where schemaname = 'outbox_bullmq')::float as "BullMQ rows",
      sum(bytes) filter (where schemaname = 'outbox' and not is_record)::float / 1024 as "other tables kB",
      sum(bytes) filter (where schemaname = 'outbox' and is_record)::float / 1024 as "records kB",
      sum(n_dead_tup)::float as "dead rows",
      json_object_agg(relname, bytes / 1024) as tables
    from tables`;
  return { ...gauges, ...database };
}
