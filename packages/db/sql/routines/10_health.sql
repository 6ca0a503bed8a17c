-- Each row is one field of the snapshot that health is judged by. Any later file may add its own.
create table fact_sources (field text primary key, routine regproc not null);

-- Facts only, from one snapshot. `core` turns them into checks. A source that fails does not take the others with it.
create function health_facts() returns json language plpgsql stable security definer as $$
declare
  source record;
  fields text[] := array[format('"now":"%s"', iso(now()))];
  value json;
  errors jsonb := '{}';
begin
  for source in select * from fact_sources loop
    begin
      execute format('select to_json(%s())', source.routine) into value;
      fields := fields || format('%s:%s', to_json(source.field), coalesce(value, 'null'));
    exception when others then
      errors := errors || jsonb_build_object(source.field, sqlerrm);
    end;
  end loop;
  return format('{%s,"errors":%s}', array_to_string(fields, ','), errors);
end $$;

create function relay_facts() returns json[] language sql stable as $$
  select array(
    select json_build_object(
      'id', id, 'name', name, 'accountIds', account_ids, 'periodMs', milliseconds(period),
      'startedAt', iso(started_at), 'beatAt', iso(beat_at), 'stoppedAt', iso(stopped_at)
    ) from relays order by started_at
  )
$$;

create function watchdog_facts() returns json[] language sql stable as $$
  select array(
    select json_build_object(
      'name', name, 'periodMs', milliseconds(period), 'beatAt', iso(beat_at), 'fault', fault, 'outsidePing', outside_ping
    ) from watchdogs order by beat_at desc
  )
$$;

create function api_facts() returns json language sql stable as $$
  select json_build_object('periodMs', milliseconds(period), 'beatAt', iso(beat_at)) from api_heartbeat
$$;

create function pause_facts() returns json[] language sql stable as $$
  select array(
    select json_build_object(
      'account', (select name from accounts where id = account_id), 'agent', (select name from agents where id = agent_id),
      'actor', actor, 'note', note, 'since', iso(since)
    ) from pauses order by since
  )
$$;

insert into fact_sources values
  ('relays', 'relay_facts'), ('watchdogs', 'watchdog_facts'), ('api', 'api_facts'), ('pauses', 'pause_facts');

create function record_watchdog(watchdog uuid, name text, period interval, fault jsonb, outside_ping text)
returns void language sql security definer as $$
  delete from watchdogs where beat_at < now() - interval '7 days';
  insert into watchdogs (id, name, period, beat_at, fault, outside_ping) values ($1, $2, $3, now(), $4, $5)
  on conflict (id) do update set name = $2, period = $3, beat_at = now(), fault = $4, outside_ping = $5;
$$;

create function record_api(period interval) returns void language sql security definer as $$
  insert into api_heartbeat (period, beat_at) values ($1, now())
  on conflict (only_row) do update set period = $1, beat_at = now()
$$;

call allow('api', 'health_facts', 'record_api');
call allow('watchdog', 'health_facts', 'record_watchdog');
