create view callers as
select 'agent' as role, id, name, token_hash from agents where revoked_at is null and id > 0
union all
select 'operator', id, name, token_hash from operators where revoked_at is null;

create view ping_keys as select id as agent_id, ping_key_hash from agents where revoked_at is null;

call allow('api', 'callers', 'ping_keys');
