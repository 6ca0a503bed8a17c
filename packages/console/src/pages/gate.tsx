import type { Allowance, Gate, Kind } from "@outbox/core";
import type { VNode } from "preact";
import { change } from "../api.ts";
import { number } from "../format.ts";
import { useLive } from "../live.ts";
import { ChangeButton, TextField } from "../parts/change-button.tsx";
import { Card, Loaded, Page } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";

const kindPath = (name = ""): string => `/v1/gate/kinds/${encodeURIComponent(name)}`;
const exemptPath = (address = ""): string => `/v1/gate/exempt/${encodeURIComponent(address)}`;

function setAllowance(path: string, { limit, per }: Record<string, string>): Promise<unknown> {
  return change("PUT", path, { limit: Number(limit), per });
}

function describe({ limit, per }: Allowance): string {
  return `${number(limit)} in ${per}`;
}

function AllowanceFields({ limit, per }: Allowance): VNode {
  return (
    <>
      <label class="field">
        Messages to each recipient
        <input name="limit" type="number" min={1} required defaultValue={String(limit)} />
      </label>
      <TextField label="In any span of, such as 22h or 7d" name="per" value={per} />
    </>
  );
}

export function GatePage(): VNode {
  return (
    <Page title="Gate" lead="How often one person may be written to, by all agents together.">
      <Loaded live={useLive<Gate>("/v1/gate")}>
        {({ kinds, overall, exempt }) => (
          <>
            <Kinds kinds={kinds} />
            <div class="card standing-card">
              <p>
                <span>
                  Across all kinds, each recipient gets at most <b>{describe(overall)}</b>.
                </span>
              </p>
              <ChangeButton
                label="Change"
                title="Change the overall cap"
                done="Changed."
                run={(fields) => setAllowance("/v1/gate/overall", fields)}
              >
                <AllowanceFields {...overall} />
              </ChangeButton>
            </div>
            <Exemptions addresses={exempt} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Kinds({ kinds }: { kinds: Kind[] }): VNode {
  const declare = (
    <ChangeButton
      label="Declare a kind"
      title="Declare a kind"
      done="Declared."
      run={(fields) => setAllowance(kindPath(fields.kind), fields)}
    >
      <p>Until a kind is declared, its drafts count as general.</p>
      <TextField label="Name" name="kind" />
      <AllowanceFields limit={1} per="22h" />
    </ChangeButton>
  );
  return (
    <Card title="Kinds" aside={declare}>
      <Table
        rows={kinds}
        keyOf={({ name }) => name}
        columns={{
          Kind: ({ name }) => <b>{name}</b>,
          Limit: describe,
          "Overall cap": ({ outsideCap }) => (outsideCap ? "Outside it" : "Counts towards it"),
          For: ({ grantedOnly }) => (grantedOnly ? "Agents granted it" : "Any agent"),
        }}
        buttons={(kind) => (
          <>
            {kind.name !== "general" && (
              <ChangeButton
                label="Remove"
                title={`Remove ${kind.name}?`}
                done="Removed."
                danger
                run={() => change("DELETE", kindPath(kind.name))}
              >
                <p>Its drafts will count as general again.</p>
              </ChangeButton>
            )}
            <ChangeButton
              label="Change"
              title={`Change ${kind.name}`}
              done="Changed."
              run={(fields) => setAllowance(kindPath(kind.name), fields)}
            >
              <AllowanceFields {...kind} />
            </ChangeButton>
          </>
        )}
      />
    </Card>
  );
}

function Exemptions({ addresses }: { addresses: string[] }): VNode {
  const add = (
    <ChangeButton
      label="Exempt someone"
      title="Exempt someone"
      done="Exempted."
      run={({ address }) => change("PUT", exemptPath(address))}
    >
      <p>The gate will not limit messages to them. Daily limits and suppressions still hold.</p>
      <TextField label="Address or number" name="address" />
    </ChangeButton>
  );
  return (
    <Card title="Exempt" aside={add}>
      <ul class="rows">
        {addresses.length === 0 && (
          <li class="muted">Nobody. Exempt a person who expects many messages, such as a colleague.</li>
        )}
        {addresses.map((address) => (
          <li key={address} class="machine">
            <span>{address}</span>
            <div class="buttons small">
              <ChangeButton
                label="Remove"
                title="End this exemption?"
                done="Removed."
                run={() => change("DELETE", exemptPath(address))}
              >
                <p>The gate will limit messages to {address} again.</p>
              </ChangeButton>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
