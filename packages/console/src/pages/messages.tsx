import { type MessageFilter, states } from "@outbox/core";
import type { VNode } from "preact";
import { filledFields } from "../parts/dialog.tsx";
import { Icon } from "../parts/icon.tsx";
import { MessageList, Pager, useMessages } from "../parts/message-list.tsx";
import { Empty, Loaded, Page } from "../parts/page.tsx";
import { Link, navigate, withQuery } from "../router.tsx";
import type { PageProps } from "./index.ts";

/** Also inside a pasted link or Message-ID. */
const idPattern = /[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-[\da-f]{4}-[\da-f]{12}/i;
const recipientPattern = /^\+[\d ().-]+$|^[^:]*@[^@\s:]+\.[^@\s:]+$/;

/** One box takes a recipient, an id or a key. `key:` before it settles any doubt. */
function search(form: HTMLFormElement): void {
  const { words = "", ...filters } = filledFields(form);
  const key = /^key: *(.+)/.exec(words)?.[1];
  const id = key ? undefined : idPattern.exec(words)?.[0];
  const chosen = !key && recipientPattern.test(words) ? { to: words } : { key: key ?? words };
  navigate(id ? `/messages/${id.toLowerCase()}` : withQuery("/messages", { ...chosen, ...filters }));
}

export function Messages({ query }: PageProps): VNode {
  const { to, key, state, agent, kind, account, cursor } = query;
  const live = useMessages({ to, key, state, agent, kind, account, cursor } as MessageFilter);
  const filtered = Boolean(to ?? key ?? state ?? agent ?? kind ?? account);
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    search(event.target as HTMLFormElement);
  };
  return (
    <Page title="Messages" actions={filtered && <Link to="/messages">Clear filters</Link>}>
      <search>
        <form key={location.search} class="filters" onSubmit={onSubmit}>
          <div class="search-box">
            <Icon name="search" />
            <input
              type="search"
              name="words"
              aria-label="Recipient, key or id"
              placeholder="Recipient, key or id"
              defaultValue={to ?? (key && `key:${key}`)}
              autocapitalize="off"
            />
          </div>
          <select name="state" aria-label="State" onChange={({ currentTarget }) => currentTarget.form?.requestSubmit()}>
            <option value="">Any state</option>
            {states.map((choice) => (
              <option key={choice} selected={choice === state}>
                {choice}
              </option>
            ))}
          </select>
          <input name="agent" aria-label="Agent" placeholder="Agent" defaultValue={agent} autocapitalize="off" />
          <input name="kind" aria-label="Kind" placeholder="Kind" defaultValue={kind} autocapitalize="off" />
          <button type="submit">Search</button>
        </form>
      </search>
      <Loaded live={live}>
        {(found) =>
          found.messages.length > 0 || found.searching ? (
            <div class="card">
              <MessageList messages={found.messages} />
              <Pager found={found} />
            </div>
          ) : filtered ? (
            <Empty icon="search" title="No message matches">
              A recipient, key, agent or kind must be given in full. Check the spelling, or clear the filters.
            </Empty>
          ) : (
            <Empty icon="mail" title="No messages yet">
              To draft one as an agent would: `outbox send --to you@example.com --text Hello`
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
