-- Services enter through the functions that run with the owner's rights. Each gets a fixed search path.
-- They are also held to index plans: an outbox swings between empty and huge faster than statistics can follow.
do $$
declare
  entry regprocedure;
begin
  for entry in select oid from pg_proc where pronamespace = 'outbox_routines'::regnamespace and prosecdef loop
    execute format(
      'alter function %s set search_path = outbox_routines, outbox, pg_temp
         set plan_cache_mode = force_generic_plan set jit = off
         set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off set enable_mergejoin = off',
      entry
    );
  end loop;
end $$;
