import type { JournalEntry, Run } from "@outbox/core";
import { describeGhost, runFields, runNotes, taskName } from "@outbox/core/ledger";
import type { VNode } from "preact";
import { change } from "../api.ts";
import { revealed } from "../format.ts";
import { useLive } from "../live.ts";
import { ChangeButton } from "../parts/change-button.tsx";
import { Card, Fields, Loaded, Page } from "../parts/page.tsx";
import { Badge, Time } from "../parts/text.tsx";
import { Link, withQuery } from "../router.tsx";
import type { PageProps } from "./index.ts";
import { Entries } from "./journal.tsx";

export function RunBadge({ run: { status } }: { run: Run }): VNode {
  return <Badge of={status}>{status.replace("_", " ")}</Badge>;
}

export function ClearButton(task: { agent: string; name: string }): VNode {
  const clear = (): Promise<unknown> =>
    change("POST", withQuery(`/v1/tasks/${task.name}/clear`, { agent: task.agent }));
  return (
    <ChangeButton label="Clear task" title={`Clear ${taskName(task)}?`} done={`Cleared ${taskName(task)}.`} run={clear}>
      <p>This ends any halt, closes its overdue runs, and ends the alarms about its runs so far. Their records stay.</p>
    </ChangeButton>
  );
}

export function RunPage({ params: { id } }: PageProps): VNode {
  const live = useLive<Run>(`/v1/runs/${id}`);
  const entries = useLive<{ entries: JournalEntry[] }>("/v1/journal", { run: id }).data?.entries ?? [];
  const task = live.data && { agent: live.data.producer.agent, name: live.data.task };
  const isWell = ["running", "complete"].includes(live.data?.status ?? "");
  return (
    <Page
      title={task ? `Run of ${taskName(task)}` : "Run"}
      lead={id}
      back={["/runs", "Runs"]}
      actions={task && !isWell && <ClearButton {...task} />}
    >
      <Loaded live={live}>
        {(run) => (
          <>
            <div class="card card-body">
              <Fields
                fields={{
                  Status: <RunBadge run={run} />,
                  Ghosts: lines(run.ghosts.map((ghost) => describeGhost(ghost))),
                  Notes: runNotes({ ...run, ghosts: [] }),
                  Started: <Time at={run.startedAt} exact />,
                  [run.finishedAt ? "Finished" : "Due"]: <Time at={run.finishedAt ?? run.deadline} exact />,
                  Follows: run.previous && <Link to={`/runs/${run.previous.id}`}>an interrupted run</Link>,
                  ...Object.fromEntries(Object.entries(runFields(run)).map(([label, given]) => [label, lines(given)])),
                }}
              />
            </div>
            {entries.length > 0 && (
              <Card title="Journal" aside={<Link to={withQuery("/journal", { run: id })}>See all</Link>}>
                <Entries entries={entries} />
              </Card>
            )}
            {run.tail && (
              <Card title="The end of its output">
                <div class="card-body">
                  <pre class="source">{revealed(run.tail)}</pre>
                </div>
              </Card>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function lines(given: string[]): VNode[] | undefined {
  return given.length > 0 ? given.map((line, index) => <div key={index}>{revealed(line)}</div>) : undefined;
}
