-- A success wipes out what was wrong with a monitor or a task, perhaps before any watchdog has looked. This stays.
create table lapses (
  monitor_id integer references monitors on delete cascade,
  task_id integer references tasks on delete cascade,
  -- A run failed, or was closed after its deadline.
  cause text not null check (cause in ('failing', 'stuck')),
  -- Since the last week in which there was none.
  total integer not null,
  -- Of the latest.
  at timestamptz not null,
  exit_code integer,
  run_id uuid,
  check ((monitor_id is null) <> (task_id is null))
) with (fillfactor = 70);
create unique index on lapses (coalesce(monitor_id, 0), coalesce(task_id, 0), cause);

create function note_lapse(monitor integer, task integer, cause text, exit_code integer, run uuid) returns void language sql as $$
  insert into outbox.lapses as l values ($1, $2, $3, 1, now(), $4, $5)
  on conflict (coalesce(monitor_id, 0), coalesce(task_id, 0), cause) do update set
    total = case when l.at > now() - interval '7 days' then l.total + 1 else 1 end, at = now(), exit_code = $4, run_id = $5
$$;

create function note_wrong_run() returns trigger language plpgsql as $$
begin
  perform outbox.note_lapse(null, new.task_id, case new.status when 'abandoned' then 'stuck' else 'failing' end, new.exit_code, new.id);
  return null;
end $$;

create trigger note_wrong_run after update of went_wrong on runs for each row
  when (new.went_wrong and not old.went_wrong) execute function note_wrong_run();
