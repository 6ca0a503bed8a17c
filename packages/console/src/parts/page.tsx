import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { describeFailure } from "../api.ts";
import { type Live, wasRefused } from "../live.ts";
import { Link } from "../router.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { Prose } from "./text.tsx";

interface PageProps {
  title: string;
  lead?: ComponentChildren;
  back?: [to: string, label: string];
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, lead, back, actions, children }: PageProps): VNode {
  useEffect(() => {
    document.title = `${title} · Agent Outbox`;
  }, [title]);
  return (
    <>
      <div class="page-head">
        <div>
          {back && (
            <Link to={back[0]} class="back">
              ← {back[1]}
            </Link>
          )}
          <h1>{title}</h1>
          {lead && <p class="muted">{lead}</p>}
        </div>
        {actions && <div class="buttons">{actions}</div>}
      </div>
      {children}
    </>
  );
}

interface CardProps {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, aside, children }: CardProps): VNode {
  return (
    <section class="card">
      <div class="card-head">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export function Empty({ icon = "ok", title, children }: { icon?: IconName; title: string; children: string }): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <p>
        <b>{title}</b>
      </p>
      <p class="muted">
        <Prose text={children} />
      </p>
    </div>
  );
}

export function Failure({ error, suffix = "" }: { error: unknown; suffix?: string }): VNode | null {
  return error ? (
    <p class="notice bad" role="alert">
      <Prose text={describeFailure(error) + suffix} />
    </p>
  ) : null;
}

/** Shows the data once it is there, and says so if it has stopped being fresh. */
export function Loaded<Data>({ live, children }: { live: Live<Data>; children(data: Data): ComponentChildren }): VNode {
  const { data, error, at } = live;
  const stale = at ? ` What you see is from ${new Date(at).toLocaleTimeString()}.` : "";
  return (
    <>
      <Failure error={error} suffix={wasRefused(live) ? "" : `${stale} This page keeps trying.`} />
      {data !== undefined ? children(data) : !error && <p class="loading">Loading…</p>}
    </>
  );
}

/** Leaves out the fields that have no value. */
export function Fields({ fields }: { fields: Record<string, ComponentChildren> }): VNode {
  const given = Object.entries(fields).filter(([, value]) => value || value === 0);
  return (
    <dl class="fields">
      {given.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
