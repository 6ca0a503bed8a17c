-- Kinds of message that an operator's decision forbids.

-- Admission reads this once a round, so a draft pays only for a comparison.
create function forbidden_kinds() returns text[] language plpgsql stable as $$
begin
  return array(select unnest(kinds) from decisions where kinds <> '{}' and lifted_at is null);
end $$;

create function decision_objection(kind text) returns jsonb language plpgsql stable as $$
begin
  return (
    select reason('forbidden_kind', format('The decision "%s" forbids messages of kind %s: %s', subject, kind, d.reason))
    from decisions d where kinds <> '{}' and lifted_at is null and kind = any (kinds) order by id limit 1
  );
end $$;
