import type { Suppression } from "@outbox/core";
import type { VNode } from "preact";
import { change } from "../api.ts";
import { revealed } from "../format.ts";
import { useLive } from "../live.ts";
import { ChangeButton, TextField } from "../parts/change-button.tsx";
import { filledFields, NoteField } from "../parts/dialog.tsx";
import { Icon } from "../parts/icon.tsx";
import { Empty, Loaded, Page } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { Time } from "../parts/text.tsx";
import { Link, navigate, withQuery } from "../router.tsx";
import type { PageProps } from "./index.ts";

const limit = 200;

export function Suppressions({ query: { search } }: PageProps): VNode {
  const live = useLive<{ suppressions: Suppression[] }>("/v1/suppressions", { search, limit });
  const add = (
    <ChangeButton
      label="Suppress someone"
      title="Suppress someone"
      done="Suppressed."
      danger
      run={(fields) => change("POST", "/v1/suppressions", fields)}
    >
      <p>Nothing more is sent to them, including what is waiting now.</p>
      <TextField label="Address or number" name="address" />
      <NoteField label="Why" />
    </ChangeButton>
  );
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    navigate(withQuery("/suppressions", filledFields(event.target as HTMLFormElement)));
  };
  return (
    <Page title="Suppressions" lead="People who must not be written to. No approval overrides this." actions={add}>
      <search>
        <form class="search-box" onSubmit={onSubmit}>
          <Icon name="search" />
          <input
            type="search"
            name="search"
            aria-label="Part of an address"
            placeholder="Part of an address"
            defaultValue={search}
          />
        </form>
      </search>
      <Loaded live={live}>
        {({ suppressions }) =>
          suppressions.length === 0 ? (
            <Empty icon="ban" title={search ? "No suppressed address has that in it" : "Nobody is suppressed"}>
              If someone asks not to be written to again, suppress them here.
            </Empty>
          ) : (
            <div class="card">
              <Table
                rows={suppressions}
                keyOf={({ address, since }) => address ?? since}
                columns={{
                  Recipient: ({ address }) =>
                    address ? (
                      <Link to={withQuery("/messages", { to: address })}>{address}</Link>
                    ) : (
                      "A forgotten person"
                    ),
                  Why: ({ reason }) => revealed(reason.message),
                  By: ({ actor }) => actor.replace(":", " "),
                  Since: ({ since }) => <Time at={since} />,
                }}
                buttons={({ address }) => address && <Lift address={address} />}
              />
              {suppressions.length === limit && (
                <p class="pager muted">These are the newest {limit}. Search for others.</p>
              )}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Lift({ address }: { address: string }): VNode {
  const run = (): Promise<unknown> => change("DELETE", `/v1/suppressions/${encodeURIComponent(address)}`);
  return (
    <ChangeButton label="Lift" title="Lift this suppression?" done="Lifted." danger run={run}>
      <p>Agents may write to {address} again. What was blocked stays blocked until someone approves it.</p>
    </ChangeButton>
  );
}
