-- What an alarm may say about a message. It is decided here, so that the watchdog's login never sees a draft.

-- An invalid draft's recipient can have any shape, and nothing is shown of one that is not known.
create function masked_recipient(address text) returns text language sql immutable as $$
  select case
    when address ~ '^[^\s@]+@[^\s@,;<>"]+$' then left(address, 1) || '***@' || split_part(address, '@', 2)
    when address ~ '^[\s()+.-]*(\d[\s()+.-]*){7,15}$' then '***' || right(regexp_replace(address, '\D', '', 'g'), 4)
    else '***'
  end
$$;

-- A refusal names the field, quotes the draft, and gives its rule either before the quotation or after it.
create function field_and_rule(refusal text) returns text language sql immutable as $$
  select case
    when opening = refusal then refusal
    when opening ~ '^\S+ (has|is) $' then opening || 'a value' || coalesce(substring(refusal, '^.*"(, which [^".]*)'), '') || '.'
    else rtrim(opening, ' :,') || '.'
  end
  from split_part(refusal, '"', 1) as opening
$$;

-- Hides any three words in a row that the source also has, since an echo is often cut short.
create function without_echoes(reply text, source text) returns text language sql immutable as $$
  with plain as materialized (
    select ' ' || regexp_replace(lower(source), '[\s[:punct:]]+', ' ', 'g') || ' ' as words
  ), pieces as (
    select i, piece, strpos(
      (select words from plain),
      lower(' ' || piece[2] || ' ' || lead(piece[2]) over in_order || ' ' || lead(piece[2], 2) over in_order || ' ')
    ) > 0 as starts_echo
    from regexp_matches(reply, '([\s[:punct:]]*)([^\s[:punct:]]+)', 'g') with ordinality as found (piece, i)
    window in_order as (order by i)
  ), judged as (
    select i, piece, bool_or(starts_echo) over (order by i rows 2 preceding) as echoed from pieces
  )
  select regexp_replace(string_agg(piece[1] || case when echoed then '…' else piece[2] end, '' order by i), '…([\s[:punct:]]*…)+', '…', 'g')
    || substring(reply, '[\s[:punct:]]*$')
  from judged
$$;

create function postable_reason(why jsonb, draft drafts) returns text language plpgsql stable as $$
declare
  words text := why ->> 'message';
  subject text := draft.envelope ->> 'subject';
  private record;
begin
  if why ->> 'code' in ('invalid_draft', 'content_check') then
    return field_and_rule(words);
  end if;
  for private in
    select * from (
      select form, masked from unnest(draft.recipients) as address, lateral (values
        (address, masked_recipient(address)), (split_part(address, '@', 1), '***'), (substring(address, '^([^+@]+)\+'), '***')
      ) as forms (form, masked)
      union all
      select name #>> '{}', '***' from jsonb_path_query(draft.envelope::jsonb, '$.*[*].name') as name
      union all
      select subject, '…'
    ) as known where form <> '' and strpos(lower(words), lower(form)) > 0 order by length(form) desc
  loop
    words := regexp_replace(
      words, '(?<![[:alnum:]])' || regexp_replace(private.form, '[][\\^$.|?*+(){}]', '\\\&', 'g') || '(?![[:alnum:]]|\*\*\*)',
      replace(private.masked, '\', '\\'), 'gi'
    );
  end loop;
  -- To read a body with large attachments on every pass would delay the alarm.
  return without_echoes(words, concat_ws(' ', subject, case
    when draft.body_bytes < 200000 then left(coalesce(draft.body ->> 'text', draft.body ->> 'html'), 5000)
  end));
end $$;
