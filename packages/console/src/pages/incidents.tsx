import { formatDuration, type Incident, type IncidentAction } from "@outbox/core";
import type { VNode } from "preact";
import { change } from "../api.ts";
import { useLive } from "../live.ts";
import { ChangeButton } from "../parts/change-button.tsx";
import { NoteField } from "../parts/dialog.tsx";
import { Card, Empty, Fields, Loaded, Page } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { Badge, Prose, Time } from "../parts/text.tsx";
import { Link } from "../router.tsx";

export function Incidents(): VNode {
  return (
    <Page title="Incidents" lead="What the watchdog has raised. Each one ends when its cause does.">
      <Loaded live={useLive<{ incidents: Incident[] }>("/v1/incidents", { resolved: 50 })}>
        {({ incidents }) => {
          const open = incidents.filter(({ resolvedAt }) => !resolvedAt);
          const over = incidents.filter(({ resolvedAt }) => resolvedAt);
          return (
            <>
              {open.map((incident) => (
                <OpenIncident key={incident.id} incident={incident} />
              ))}
              {open.length === 0 && (
                <Empty icon="bell" title="No incident is open">
                  Only a running watchdog opens one. The overview says whether it is watching.
                </Empty>
              )}
              {over.length > 0 && (
                <Card title="Over">
                  <Table
                    rows={over}
                    keyOf={({ id }) => id}
                    columns={{
                      Incident: ({ title }) => <Prose text={title} />,
                      Opened: ({ openedAt }) => <Time at={openedAt} exact />,
                      Lasted: ({ openedAt, resolvedAt }) =>
                        formatDuration(Date.parse(resolvedAt as string) - Date.parse(openedAt)),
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

function remark({ by, note }: { by: string; note: string | null }): string {
  return `by ${by.replace(":", " ")}${note ? `: ${note}` : ""}`;
}

function OpenIncident({ incident }: { incident: Incident }): VNode {
  const { id, state, title, expected, found, details, next, page, openedAt, announcedAt, acknowledged, silenced } =
    incident;
  const act = (action: IncidentAction) => (fields: object) => change("POST", `/v1/incidents/${id}/${action}`, fields);
  const prose = (text?: string): VNode | undefined => (text ? <Prose text={text} /> : undefined);
  return (
    <article class="card" data-row>
      <div class="card-head">
        <h2>
          <Prose text={title} /> <Badge of={state} />
        </h2>
        <span class="muted">
          Opened <Time at={openedAt} />
        </span>
      </div>
      <div class="card-body">
        <Fields
          fields={{
            Expected: prose(expected),
            Found: [found, ...(details ?? [])].map((line) => line && <p key={line}>{prose(line)}</p>),
            Next: prose(next),
            "Last alarm": announcedAt ? <Time at={announcedAt} /> : "None has been posted yet.",
            Acknowledged: acknowledged && remark(acknowledged),
            Silenced: silenced && (
              <>
                until <Time at={silenced.until} exact />, {remark(silenced)}
              </>
            ),
          }}
        />
        <div class="buttons">
          {page && (
            <Link to={page} class="button primary">
              Go to the cause
            </Link>
          )}
          {state === "open" ? (
            <>
              <ChangeButton label="Acknowledge" title="Acknowledge it?" done="Acknowledged." run={act("acknowledge")}>
                <p>Its reminders stop. Anything new still raises an alarm.</p>
                <NoteField label="Note" />
              </ChangeButton>
              <ChangeButton label="Silence" title="Silence this check?" done="Silenced." run={act("silence")}>
                <p>It raises no alarm for this long, even about something new.</p>
                <label class="field">
                  For
                  <select name="for">
                    {["1h", "4h", "12h", "1d", "7d"].map((span) => (
                      <option key={span}>{span}</option>
                    ))}
                  </select>
                </label>
                <NoteField label="Note" />
              </ChangeButton>
            </>
          ) : (
            <ChangeButton label="Unmute" title="Unmute it?" done="Unmuted." run={act("unmute")}>
              <p>Its alarms and reminders start again.</p>
            </ChangeButton>
          )}
        </div>
      </div>
    </article>
  );
}
