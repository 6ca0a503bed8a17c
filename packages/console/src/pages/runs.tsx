import { type Question, type Run, runStatuses, type Task } from "@outbox/core";
import { runNotes, taskName } from "@outbox/core/ledger";
import type { VNode } from "preact";
import { change } from "../api.ts";
import { useLive } from "../live.ts";
import { ChangeButton, TextField } from "../parts/change-button.tsx";
import { Filters, OlderLink, pageSize } from "../parts/filters.tsx";
import { Card, Empty, Loaded, Page } from "../parts/page.tsx";
import { Table } from "../parts/table.tsx";
import { Badge, Time } from "../parts/text.tsx";
import { Link } from "../router.tsx";
import type { PageProps } from "./index.ts";
import { ClearButton, RunBadge } from "./run.tsx";

export function Runs({ query: { task, agent, status, before } }: PageProps): VNode {
  const live = useLive<{ runs: Run[] }>("/v1/runs", { task, agent, status, before, limit: pageSize });
  const filtered = Boolean(task ?? agent ?? status ?? before);
  return (
    <Page
      title="Runs"
      lead="What each job claimed, and what it could show."
      actions={filtered && <Link to="/runs">Clear filters</Link>}
    >
      <Questions />
      <HaltedTasks />
      <Filters
        texts={{ task: "Task", agent: "Agent" }}
        choice={[
          "status",
          "Status",
          { "": "Any status", ...Object.fromEntries(runStatuses.map((one) => [one, one.replace("_", " ")])) },
        ]}
      />
      <Loaded live={live}>
        {({ runs }) =>
          runs.length === 0 ? (
            <Empty icon="play" title={filtered ? "No run matches" : "No runs yet"}>
              To put a job on the record: `outbox run TASK -- COMMAND`
            </Empty>
          ) : (
            <div class="card">
              <Table
                rows={runs}
                keyOf={({ id }) => id}
                columns={{
                  Task: ({ id, task, producer }) => (
                    <Link to={`/runs/${id}`}>
                      <b>{taskName({ agent: producer.agent, name: task })}</b>
                    </Link>
                  ),
                  Status: (run) => <RunBadge run={run} />,
                  Started: ({ startedAt }) => <Time at={startedAt} />,
                  Notes: (run) => runNotes(run) || run.receipt?.outputs[0],
                }}
              />
              <OlderLink positions={runs.map(({ number }) => number)} />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Questions(): VNode | null {
  const waiting = useLive<{ questions: Question[] }>("/v1/questions").data?.questions.filter(({ answer }) => !answer);
  if (!waiting?.length) return null;
  return (
    <Card title="Questions for you">
      <Table
        rows={waiting}
        keyOf={({ id }) => String(id)}
        columns={{
          Question: ({ question }) => <b>{question}</b>,
          From: ({ agent, task, run }) =>
            run && task ? <Link to={`/runs/${run}`}>{taskName({ agent, name: task })}</Link> : agent,
          Asked: ({ askedAt }) => <Time at={askedAt} />,
        }}
        buttons={({ id, agent, question }) => (
          <ChangeButton
            label="Answer"
            title={`Answer ${agent}`}
            done={`Answered. ${agent} reads it in its next brief.`}
            run={(fields) => change("POST", `/v1/questions/${id}/answer`, fields)}
          >
            <p>{question}</p>
            <TextField label="Your answer" name="answer" />
          </ChangeButton>
        )}
      />
    </Card>
  );
}

function HaltedTasks(): VNode | null {
  const halted = useLive<{ tasks: Task[] }>("/v1/tasks").data?.tasks.filter(({ haltedAt }) => haltedAt);
  if (!halted?.length) return null;
  return (
    <Card title="Halted tasks">
      <Table
        rows={halted}
        keyOf={(task: Task) => taskName(task)}
        columns={{
          Task: (task) => <b>{taskName(task)}</b>,
          Status: ({ haltAfter }) => <Badge of="halted">halted after {haltAfter} in a row</Badge>,
          Since: ({ haltedAt }) => <Time at={haltedAt as string} />,
        }}
        buttons={({ agent, name }) => <ClearButton agent={agent} name={name} />}
      />
    </Card>
  );
}
