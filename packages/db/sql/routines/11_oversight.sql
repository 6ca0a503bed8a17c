-- The latest beat of any watchdog. One that is dated in the future proves nothing.
create function watchdog_silence() returns json language sql stable security definer as $$
  select json_build_object('since', iso(beat_at), 'silentMs', milliseconds(now() - beat_at), 'periodMs', milliseconds(period))
  from watchdogs where beat_at < now() + interval '1 minute' order by beat_at desc limit 1
$$;

call allow('relay', 'watchdog_silence');
