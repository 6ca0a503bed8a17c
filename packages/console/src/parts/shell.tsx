import type { Session } from "@outbox/core/console";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { change, session as sessionStore } from "../api.ts";
import { number } from "../format.ts";
import { OverallContext, useOverall, useOverallSource } from "../overall.ts";
import { type MenuEntry, pages } from "../pages/index.ts";
import { Link, match, place, root } from "../router.tsx";
import { useStore } from "../store.ts";
import { Overlays } from "./dialog.tsx";
import { Icon } from "./icon.tsx";
import { Empty, Page } from "./page.tsx";
import { showShortcuts, useShortcuts } from "./shortcuts.tsx";
import { PauseBanner } from "./stop-switch.tsx";
import { Badge } from "./text.tsx";

export function Shell({ session }: { session: Session }): VNode {
  const overall = useOverallSource();
  const { path, query } = useStore(place);
  const main = useRef<HTMLElement>(null);
  const menu = Object.entries(pages).flatMap(([to, { menu }]) =>
    menu && (session.sandbox || !menu.sandboxOnly) ? [{ ...menu, to }] : [],
  );
  useShortcuts(menu);
  // As a page load would, so that the keyboard and a screen reader start at the new page.
  useEffect(() => {
    if (!main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [path]);

  const [page] = Object.entries(pages).flatMap(([pattern, { View }]) => {
    const params = match(pattern, path);
    return params ? [<View key={path} params={params} query={query} />] : [];
  });
  return (
    <OverallContext.Provider value={overall}>
      <div class="shell">
        <header class="top">
          <Link to="/" class="brand">
            <img src={`${root}/assets/icon.svg`} alt="" width="24" height="24" />
            Agent Outbox
          </Link>
          <div class="standing">
            <span role="status">
              {(overall.status.data ?? overall.status.error) !== undefined && (
                <Badge of={overall.health}>{overall.health.toUpperCase()}</Badge>
              )}
            </span>
            {session.sandbox && <span class="badge">Sandbox</span>}
          </div>
        </header>
        <Menu menu={menu} path={path} operator={session.operator} />
        <main ref={main} tabIndex={-1}>
          <PauseBanner />
          {page ?? (
            <Page title="Not found">
              <Empty icon="search" title="There is no page here">
                Check the link, or pick a page from the menu.
              </Empty>
            </Page>
          )}
        </main>
      </div>
      <Overlays />
    </OverallContext.Provider>
  );
}

export type Destination = MenuEntry & { to: string };

function Menu({ menu, path, operator }: { menu: Destination[]; path: string; operator: string }): VNode {
  const groups = useOverall().review.data?.groups ?? [];
  const [open, setOpen] = useState(false);
  useEffect(() => setOpen(false), [path]);
  const link = ({ to, label, icon, badge }: Destination): VNode => {
    const count = badge?.(groups) ?? 0;
    return (
      <Link key={to} to={to} aria-current={path === to || path.startsWith(`${to}/`) ? "page" : undefined}>
        <Icon name={icon} />
        {label} {count > 0 && <span class="count">{number(count)}</span>}
      </Link>
    );
  };
  const signOut = (): Promise<void> => change("DELETE", "/v1/session").then(() => sessionStore.set(null));
  return (
    <nav class="menu" aria-label="Pages">
      <div class="menu-main">
        {menu.filter(({ main }) => main).map(link)}
        <button type="button" class="menu-toggle" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon name="more" />
          More
        </button>
      </div>
      <div class={open ? "menu-rest open" : "menu-rest"}>
        {menu.filter(({ main }) => !main).map(link)}
        <div class="account">
          <span>
            Signed in as <b>{operator}</b>
          </span>
          <button type="button" class="plain" onClick={signOut}>
            Sign out
          </button>
          <button type="button" class="plain desktop-only" onClick={() => showShortcuts(menu)}>
            Shortcuts
          </button>
        </div>
      </div>
    </nav>
  );
}
