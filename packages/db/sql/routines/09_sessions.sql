create view live_passes as
select p.secret_hash, p.kind, o.id, o.name, o.token_hash
from operator_passes p join operators o on o.id = p.operator_id
where p.expires_at > now() and o.token_hash = p.token_hash and o.revoked_at is null;

create view signed_in as select secret_hash, id, name from live_passes where kind = 'session';

-- The proof is an operator's token or a link's code, which is used up. Gives the operator's name, or null.
create function open_session(proof bytea, session bytea, lifetime interval)
returns text language sql security definer as $$
  delete from operator_passes where expires_at < now();
  with spent as (
    delete from operator_passes where secret_hash = proof and kind = 'link' returning secret_hash
  ), proven as (
    select id, name, token_hash from live_passes join spent using (secret_hash)
    union all
    select id, name, token_hash from operators where token_hash = proof and revoked_at is null
  ), opened as (
    insert into operator_passes select session, 'session', id, token_hash, now() + lifetime from proven
  )
  select name from proven;
$$;

create function close_session(session bytea) returns void language sql security definer as $$
  delete from operator_passes where secret_hash = session and kind = 'session'
$$;

call allow('api', 'signed_in', 'open_session', 'close_session');
