import { expect, test } from "vitest";
import { runningApi } from "../support/api.ts";
import { open } from "../support/database.ts";
import { fill } from "./fill.ts";

const messageCount = 1_000_000;
const goalMs = 200;
// Past the five runs after which Postgres may settle on one plan for any values.
const runs = 9;

test(`each of the console's requests answers within ${goalMs} ms`, { timeout: 1_800_000 }, async () => {
  const { url, accountId, operator, request, addCaller } = await runningApi();
  for (const name of ["billing", "sales", "reports"]) await addCaller("agent", name);
  // All in one day, which is the worst case for the chart.
  await fill(open(url, { deadlineMs: 1_800_000 }), accountId, messageCount, "23 hours");
  await addCaller("agent", "idle");

  const timed = async (path, body) => {
    const start = performance.now();
    const answer = await request(operator, body ? "POST" : "GET", path, body);
    expect(answer.status, path).toBe(200);
    return { ms: performance.now() - start, body: answer.body };
  };
  const { id } = (await timed("/v1/messages?key=order-1000")).body.messages[0];
  const searches = [
    "",
    `cursor=${id}`,
    "to=person77@example.com",
    "key=order-77",
    "agent=sales",
    "agent=idle",
    "kind=rare",
    "kind=rare&agent=bot&state=sent",
    "kind=rare&state=dead",
    "agent=idle&state=dead",
    ...["sent", "delivered", "queued", "retrying", "dead", "bounced"].map((state) => `state=${state}`),
    "review=true&state=dead&code=recipient_refused",
    "review=true&state=unconfirmed&code=no_answer",
    "state=blocked&code=rate_gate",
    "state=held&code=hold_requested",
  ];
  const deadLetters = { state: "dead", code: "recipient_refused" };
  const requests = [
    ["/v1/status"],
    ...["review", "incidents", "monitors", "agents", "gate", "suppressions"].map((route) => [`/v1/${route}`]),
    ...["1h", "24h", "30d"].map((range) => [`/v1/activity?range=${range}`]),
    ...searches.map((search) => [`/v1/messages?partial=true&${search}`]),
    [`/v1/messages/${id}`],
    ["/v1/review/retry", { ...deadLetters, dryRun: true }],
    ["/v1/review/discard", { all: true, dryRun: true }],
  ];

  const rows = [];
  for (const [path, body] of requests) {
    const times = [];
    for (let run = 0; run < runs; run++) times.push(Math.round((await timed(path, body)).ms));
    times.sort((a, b) => a - b);
    rows.push({ request: path, median: times[runs >> 1], slowest: times.at(-1) });
  }
  console.table(rows);
  const retried = await timed("/v1/review/retry", deadLetters);
  console.log(`Retried ${retried.body.count} dead letters in ${Math.round(retried.ms)} ms.`);
  expect(retried.body.count).toBe(messageCount / 100);
  expect(rows.filter(({ median }) => median > goalMs)).toEqual([]);
});
