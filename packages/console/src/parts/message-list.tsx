import type { Message, MessageFilter, MessagePage } from "@outbox/core";
import type { ComponentChildren, VNode } from "preact";
import { get } from "../api.ts";
import { revealed } from "../format.ts";
import { type Live, useLoader } from "../live.ts";
import { Link, place, withQuery } from "../router.tsx";
import { Icon } from "./icon.tsx";
import { Badge, Time } from "./text.tsx";

export type Found = MessagePage & { searching?: boolean };

/** A search that no index serves comes in short steps, and shows what each one finds. */
export function useMessages(filter: MessageFilter): Live<Found> {
  return useLoader<Found>(JSON.stringify(filter), async (showEarly) => {
    const { limit = 50 } = filter;
    const messages: Message[] = [];
    let cursor = filter.cursor ?? null;
    do {
      const step = { ...filter, limit: limit - messages.length, cursor: cursor ?? undefined, partial: true };
      const page = await get<MessagePage>("/v1/messages", step);
      messages.push(...page.messages);
      cursor = page.cursor;
    } while (cursor && messages.length < limit && showEarly({ messages: [...messages], cursor, searching: true }));
    return { messages, cursor };
  });
}

export function titleOf({ subject, channel }: Message): string {
  return subject ? revealed(subject) : channel === "sms" ? "Text message" : "No subject";
}

export function recipientsOf({ recipients, state }: Message): string {
  const first = recipients.find((recipient) => recipient.state === state) ?? recipients[0];
  return `${first?.address ?? "Nobody"}${recipients.length > 1 ? ` +${recipients.length - 1}` : ""}`;
}

interface ListProps {
  messages: Message[];
  selection?: { ids: string[]; set(ids: string[]): void };
  /** With buttons, the rows are of one cause, and need no state. */
  buttons?(message: Message): ComponentChildren;
}

export function MessageList({ messages, selection, buttons }: ListProps): VNode {
  const toggle = (id: string): void =>
    selection?.set(selection.ids.includes(id) ? selection.ids.filter((other) => other !== id) : [...selection.ids, id]);
  return (
    <ul class="rows">
      {messages.map((message) => (
        <li key={message.id} class="message-row" data-row>
          {selection ? (
            <label class="pick">
              <input type="checkbox" checked={selection.ids.includes(message.id)} onChange={() => toggle(message.id)} />
              <span class="unseen">Select the message to {recipientsOf(message)}</span>
            </label>
          ) : (
            <Icon name={message.channel === "sms" ? "text" : "mail"} />
          )}
          <Link to={`/messages/${message.id}`} class="what">
            <b>{recipientsOf(message)}</b>
            <span class="muted">
              {titleOf(message)}
              {message.reason && ` · ${revealed(message.reason.message)}`}
            </span>
          </Link>
          <span class="who muted">{message.agent}</span>
          {!buttons && (
            <span class="state">
              <Badge of={message.state} />
            </span>
          )}
          <span class="when muted">
            <Time at={message.createdAt} />
          </span>
          {buttons && <div class="buttons small">{buttons(message)}</div>}
        </li>
      ))}
    </ul>
  );
}

/** Each page has a link of its own. `name` is its parameter, for a page with several lists. */
export function Pager({ found, name = "cursor" }: { found: Found; name?: string }): VNode | null {
  const { path, query } = place.value;
  if (found.searching) return <p class="pager muted">Searching older messages…</p>;
  if (!found.cursor && !query[name]) return null;
  return (
    <div class="pager">
      {query[name] && <Link to={withQuery(path, { ...query, [name]: undefined })}>← Newest</Link>}
      {found.cursor && <Link to={withQuery(path, { ...query, [name]: found.cursor })}>Older →</Link>}
    </div>
  );
}
