import type { VNode } from "preact";
import { Link, navigate, place, withQuery } from "../router.tsx";
import { filledFields } from "./dialog.tsx";

export const pageSize = 50;

interface FiltersProps {
  /** Labels, by the name in the page's query. */
  texts: Record<string, string>;
  choice: [name: string, label: string, options: Record<string, string>];
}

/** Puts its fields in the page's query. */
export function Filters({ texts, choice: [name, label, options] }: FiltersProps): VNode {
  const { path, query } = place.value;
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    navigate(withQuery(path, filledFields(event.target as HTMLFormElement)));
  };
  return (
    <search>
      <form key={location.search} class="filters" onSubmit={onSubmit}>
        {Object.entries(texts).map(([field, text]) => (
          <input
            key={field}
            name={field}
            aria-label={text}
            placeholder={text}
            defaultValue={query[field]}
            autocapitalize="off"
          />
        ))}
        <select name={name} aria-label={label} onChange={({ currentTarget }) => currentTarget.form?.requestSubmit()}>
          {Object.entries(options).map(([value, text]) => (
            <option key={value} value={value} selected={value === query[name]}>
              {text}
            </option>
          ))}
        </select>
        <button type="submit">Search</button>
      </form>
    </search>
  );
}

/** For a list that is read on from the position of its last row. */
export function OlderLink({ positions }: { positions: number[] }): VNode | null {
  const { path, query } = place.value;
  return positions.length < pageSize ? null : (
    <p class="card-body">
      <Link to={withQuery(path, { ...query, before: String(positions.at(-1)) })}>Older →</Link>
    </p>
  );
}
