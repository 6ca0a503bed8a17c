import type { Decision } from "@outbox/core";
import type { VNode } from "preact";
import { change } from "../api.ts";
import { number } from "../format.ts";
import { useLive } from "../live.ts";
import { ChangeButton } from "../parts/change-button.tsx";
import { NoteField } from "../parts/dialog.tsx";
import { Card, Empty, Fields, Loaded, Page } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { Time } from "../parts/text.tsx";

export function Decisions(): VNode {
  return (
    <Page title="Decisions" lead="What no agent may undo. Any agent can lock one, and only an operator can lift it.">
      <Loaded live={useLive<{ decisions: Decision[] }>("/v1/decisions", { all: true })}>
        {({ decisions }) => {
          const locked = decisions.filter(({ lifted }) => !lifted);
          const lifted = decisions.flatMap(({ id, subject, lifted }) => (lifted ? [{ id, subject, ...lifted }] : []));
          return (
            <>
              {locked.length === 0 && (
                <Empty icon="lock" title="No decision is locked">
                  To lock one: `outbox decision add SUBJECT --reason WHY --forbid GLOB`
                </Empty>
              )}
              {locked.map((decision) => (
                <Locked key={decision.id} {...decision} />
              ))}
              {lifted.length > 0 && (
                <Card title="Lifted">
                  <Table
                    rows={lifted}
                    keyOf={({ id }) => String(id)}
                    columns={{
                      Subject: ({ subject }) => <b>{subject}</b>,
                      By: ({ by }) => by,
                      When: ({ at }) => <Time at={at} />,
                      Note: ({ note }) => note,
                    }}
                  />
                </Card>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Locked({
  id,
  subject,
  tombstone,
  reason,
  forbids,
  kinds,
  reconsider,
  lockedBy,
  lockedAt,
  refusals,
}: Decision): VNode {
  const lift = (
    <div class="buttons small">
      <ChangeButton
        label="Lift"
        title={`Lift ${subject}?`}
        done={`Lifted ${subject}.`}
        danger
        run={(fields) => change("POST", "/v1/decisions/lift", { id, ...fields })}
      >
        <p>Agents may then do what it forbids. Messages that it has blocked stay blocked.</p>
        <NoteField label="Why" />
      </ChangeButton>
    </div>
  );
  return (
    <Card title={tombstone ? `${subject} (removed on purpose)` : subject} aside={lift}>
      <div class="card-body">
        <Fields
          fields={{
            Reason: reason,
            Forbids:
              forbids.length > 0 &&
              forbids.map((glob) => (
                <div key={glob}>
                  <code>{glob}</code>
                </div>
              )),
            "Blocks kinds": kinds.join(", "),
            "Reconsider if": reconsider,
            Locked: (
              <>
                <Time at={lockedAt} /> by {lockedBy}
              </>
            ),
            Refusals: refusals > 0 && number(refusals),
          }}
        />
      </div>
    </Card>
  );
}
