import { formatDuration } from "@outbox/core";
import { describeSchedule, exactly, monitorName } from "@outbox/core/health";
import type { Monitor, MonitorDetail } from "@outbox/core/monitors";
import type { VNode } from "preact";
import { change } from "../api.ts";
import { revealed, sentence } from "../format.ts";
import { useLive } from "../live.ts";
import { ChangeButton } from "../parts/change-button.tsx";
import { Card, Empty, Fields, Loaded, Page } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { Badge, Time, toneOf } from "../parts/text.tsx";
import { Link, navigate, withQuery } from "../router.tsx";
import type { PageProps } from "./index.ts";

function lastRun({ finishedAt }: Monitor): VNode | string {
  return finishedAt ? <Time at={finishedAt} /> : "never";
}

export function Monitors(): VNode {
  return (
    <Page title="Monitors" lead="Scheduled jobs that must report. Those in trouble come first.">
      <Loaded live={useLive<{ monitors: Monitor[] }>("/v1/monitors")}>
        {({ monitors }) =>
          monitors.length === 0 ? (
            <Empty icon="clock" title="No job is monitored">
              To get an alarm when a job fails or goes silent: `outbox monitor add backup --every 24h`
            </Empty>
          ) : (
            <div class="card">
              <Table
                rows={monitors}
                keyOf={monitorName}
                columns={{
                  Monitor: (monitor) => (
                    <Link to={withQuery(`/monitors/${monitor.slug}`, { agent: monitor.agent ?? undefined })}>
                      <b>{monitorName(monitor)}</b>
                    </Link>
                  ),
                  Status: ({ status }) => <Badge of={status} />,
                  Schedule: describeSchedule,
                  "Last run": lastRun,
                  Due: ({ dueAt }) => <Time at={dueAt} />,
                }}
              />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

const pingTones = { success: "ok", fail: "failing", start: "running", log: "" };

export function MonitorPage({ params: { slug = "" }, query: { agent } }: PageProps): VNode {
  const path = `/v1/monitors/${slug}`;
  const live = useLive<MonitorDetail>(path, { agent });
  const name = monitorName({ slug, agent: agent ?? null });
  const remove = (): Promise<void> => change("DELETE", withQuery(path, { agent })).then(() => navigate("/monitors"));
  const removal = (
    <ChangeButton label="Remove" title={`Remove ${name}?`} done={`Removed ${name}.`} danger run={remove}>
      <p>Its pings are deleted, and nobody is told any more if the job fails or goes silent.</p>
    </ChangeButton>
  );
  return (
    <Page title={name} back={["/monitors", "Monitors"]} actions={live.data && removal}>
      <Loaded live={live}>
        {(monitor) => (
          <>
            <div class="card card-body">
              <Fields
                fields={{
                  Status: <Badge of={monitor.status} />,
                  Schedule: `${describeSchedule(monitor)}, with ${exactly(monitor.graceMs)} of grace`,
                  "Last run": lastRun(monitor),
                  "Running since": monitor.oldestRun && <Time at={monitor.oldestRun.startedAt} exact />,
                  "Late after": <Time at={monitor.deadline} exact />,
                }}
              />
            </div>
            <Card title="Latest pings">
              {monitor.pings.length === 0 ? (
                <Empty icon="clock" title="No ping yet">
                  Have the job request its ping URL each time it finishes.
                </Empty>
              ) : (
                <ol class="timeline">
                  {monitor.pings.map(({ at, kind, exitCode, tookMs, body }) => (
                    <li key={at + kind} class={toneOf(pingTones[kind])}>
                      <div class="spread">
                        <span>
                          <b>{sentence(kind)}</b>
                          {exitCode ? `, with exit code ${exitCode}` : ""}
                          {tookMs !== null && `, after ${formatDuration(tookMs)}`}
                        </span>
                        <span class="muted">
                          <Time at={at} exact />
                        </span>
                      </div>
                      {body && <pre class="source">{revealed(body)}</pre>}
                    </li>
                  ))}
                </ol>
              )}
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}
