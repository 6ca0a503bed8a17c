import { readFacts } from "@outbox/db";
import { trimLedger } from "@outbox/db/ledger";
import { expect, test } from "vitest";
import { runningApi } from "../support/api.ts";
import { open } from "../support/database.ts";

const rows = 100_000;

test.each([1, 200, 2000])("100,000 runs and journal lines in one week, over %i tasks", async (tasks) => {
  const { sql, agent, operator, client, login } = await runningApi();
  await sql`insert into outbox.tasks (agent_id, name) select ${agent.id}, 'task-' || n from generate_series(1, ${tasks}::int) as n`;
  // One run in a hundred is overdue, and one in a hundred a ghost.
  await sql`
    insert into outbox.runs (id, task_id, started_at, deadline, finished_at, status, receipt, files, suspect)
    select gen_random_uuid(), 1 + n % ${tasks}::int, at, at + '1 minute', case when n % 101 <> 0 then at end,
      case when n % 101 = 0 then 'running' else 'complete' end,
      '{"status": "complete", "outputs": ["/srv/report.csv"], "evidence": ["read back 42 rows"], "issues": []}',
      jsonb_build_array(jsonb_build_object('path', '/srv/report.csv', 'state', case when n % 101 = 1 then 'missing' else 'present' end)),
      n % 101 = 1
    from generate_series(1, ${rows}::int) as n, lateral (select now() - (${rows}::int - n) * interval '6 seconds') as began (at)`;
  await sql`
    update outbox.tasks t set latest_run = (select id from outbox.runs where task_id = t.id and status <> 'running' order by number desc limit 1)`;
  await sql`
    insert into outbox.journal (at, agent_id, author, project, run_id, line, uncertain)
    select started_at, ${agent.id}, 'agent:bot', 'project-' || number % 20, id, 'Shipped change ' || number || ' to the checkout.', number % 500 = 0
    from outbox.runs order by number`;

  const [own, operators] = [client().ledger, client(operator).ledger];
  const [watchdog, relay] = [open(await login("watchdog")), open(await login("relay"))];
  const measures = {
    "the watchdog's facts": async () => expect((await readFacts(watchdog)).errors).toEqual({}),
    brief: () => own.brief(),
    audit: () => operators.audit(),
    rollup: () => operators.rollup(),
    "a page of runs": () => operators.runs(),
    "runs of a status that none has": () => operators.runs({ status: "failed" }),
    "a page of flagged entries": () => operators.journal({ flagged: true }),
    "start and finish": async () => own.finish((await own.start({ task: "task-1", haltAfter: 3 })).id, { exitCode: 0 }),
    "trim a batch": () => trimLedger(relay, 86_400_000),
  };
  const medians = {};
  for (const [name, measure] of Object.entries(measures)) {
    const times = [];
    for (let round = 0; round < 5; round++) {
      const began = performance.now();
      await measure();
      times.push(performance.now() - began);
    }
    medians[name] = Math.round(times.sort((a, b) => a - b)[2]);
  }
  console.log(`Median of 5, in ms, with ${tasks} tasks:`, medians);
});
