-- All that each role may do. To see it: table outbox_routines.privileges;
create table privileges (role text not null, privilege text not null);

-- Lets a role read these tables and views, and call these functions.
create procedure allow(role text, variadic objects text[]) language sql as $$
  insert into privileges
  select role, coalesce('execute on function ' || p.pronamespace::regnamespace || '.' || p.proname, 'select on ' || (
    select relnamespace::regnamespace || '.' || relname from pg_class where oid = object::regclass
  ))
  from unnest(objects) as object
  left join pg_proc p on p.proname = object and p.pronamespace in ('outbox'::regnamespace, 'outbox_routines'::regnamespace)
$$;

call allow('api', 'installation', 'migrations');
call allow('relay', 'installation', 'migrations');
call allow('watchdog', 'installation', 'migrations');
