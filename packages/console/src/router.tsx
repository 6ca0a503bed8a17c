import type { AnchorHTMLAttributes, VNode } from "preact";
import { Store } from "./store.ts";

/** Where the API is, with any path that a proxy puts before it. This script is in its folder `assets`. */
export const root = new URL("..", import.meta.url).href.replace(/\/$/, "");

export interface Place {
  path: string;
  query: Record<string, string>;
}

function here(): Place {
  const path = (location.origin + location.pathname).slice(root.length);
  return { path, query: Object.fromEntries(new URLSearchParams(location.search)) };
}

export const place = new Store(here());
addEventListener("popstate", () => place.set(here()));

export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", root + to);
  place.set(here());
  if (!replace) scrollTo(0, 0);
}

/** Leaves out what is empty. */
export function withQuery(path: string, query: Record<string, string | undefined>): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The values of a pattern's `:names`, or nothing if the path is another. */
export function match(pattern: string, path: string): Record<string, string> | undefined {
  const found = new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`).exec(path);
  return found ? { ...found.groups } : undefined;
}

export function Link({ to, ...rest }: { to: string } & AnchorHTMLAttributes<HTMLAnchorElement>): VNode {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  };
  return <a {...(rest as object)} href={root + to} onClick={follow} />;
}
