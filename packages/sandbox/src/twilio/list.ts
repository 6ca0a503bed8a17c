import type { ReceivedText } from "./types.ts";

export type ListQuery = Partial<Record<"To" | "From" | "PageSize" | "Page", string>>;

/** One page of the list, newest first. The filters by date are not imitated. */
export function listPage(
  path: string,
  texts: readonly ReceivedText[],
  query: ListQuery,
  resource: (text: ReceivedText) => object,
): Record<string, unknown> {
  const size = Math.min(Number(query.PageSize) || 50, 1000);
  const page = Number(query.Page) || 0;
  const found = texts.filter(({ to, from }) => to === (query.To ?? to) && from === (query.From ?? from)).reverse();
  const messages = found.slice(page * size, (page + 1) * size).map(resource);
  const uri = (number: number): string =>
    `${path}?${new URLSearchParams({ ...query, PageSize: String(size), Page: String(number) })}`;
  return {
    messages,
    page,
    page_size: size,
    start: page * size,
    end: page * size + Math.max(messages.length - 1, 0),
    uri: uri(page),
    first_page_uri: uri(0),
    previous_page_uri: page > 0 ? uri(page - 1) : null,
    next_page_uri: found.length > (page + 1) * size ? uri(page + 1) : null,
  };
}
