-- A full disk refuses new drafts, while reads and heartbeats, which need no new page, go on as if all were well.
-- So this asks for room: the rows overflow into a temporary file. Gives the server's complaint, or null.
create function disk_fault() returns text language plpgsql stable set work_mem = '64kB' as $$
begin
  perform count(*) from generate_series(1, 5000);
  return null;
exception
  when disk_full then return sqlerrm;
  -- A server may forbid temporary files, which says nothing about its disk.
  when configuration_limit_exceeded then return null;
end $$;

insert into fact_sources values ('diskFault', 'disk_fault');
