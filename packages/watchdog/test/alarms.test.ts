import { describe, expect, test } from "vitest";
import { incidentSchema } from "../../api/src/watch-schemas.ts";
import { hour, minute, watched } from "./watched.ts";

const saying = (pattern) => [expect.stringMatching(pattern)];

test("80 dead letters with 400-character errors are one alarm, with the count and without private words", async () => {
  const { messages, after, discord } = await watched({
    OUTBOX_PUBLIC_URL: "https://outbox.example.com/",
    DISCORD_MENTION: "<@&42>",
  });
  expect(await after()).toEqual([]);
  const error = "550 <ana.rivera@example.com> @everyone ".padEnd(400, "x");
  const ids = await messages(80, "dead", "recipient_refused", error, { subject: "Private matter" });

  const [alarm, ...others] = await after();
  expect(others).toEqual([]);
  expect(alarm).toMatch(/^<@&42> Alarm: 80 dead letters.*Expected.*Found.*`bot`.*Since.*Next.*`550 <a\*\*\*@example/s);
  expect(alarm).toContain("https://outbox.example.com/review/recipient_refused");
  expect(ids.filter((id) => alarm.includes(id))).toHaveLength(3);
  expect(alarm).not.toMatch(/rivera|person\d|Private matter|Note \d/);
  expect(discord.received.all[0].allowedMentions).toMatchObject({ parse: [], roles: ["42"] });
  expect(await after(hour)).toEqual([]);
});

test("five restarts during an incident that clears while stopped give one opening, its reminders and one recovery", async () => {
  const { messages, after, restart, review, incidents } = await watched();
  const [id] = await messages(1, "dead", "mailbox_full");
  const heard = [await after()];
  for (const gap of [3 * hour, hour, 3 * hour, hour]) {
    await restart();
    heard.push(await after(gap));
  }
  await review(id, "discard");
  await restart();
  heard.push(await after(minute), await after(5 * hour));
  expect(heard.map((posts) => posts.map((post) => post.split(":")[0]).join())).toEqual([
    "Alarm",
    "",
    "Still open",
    "",
    "Still open",
    "Recovered",
    "",
  ]);
  expect(await incidents()).toEqual([]);
  expect(await incidents("?resolved=5")).toMatchObject([{ state: "resolved", check: "dead:mailbox_full" }]);
});

describe("an incident", () => {
  test("that is acknowledged stops reminding, and hides no new dead letter", async () => {
    const { messages, after, act, incidents, request, agent, status } = await watched();
    await messages(1, "dead", "mailbox_full");
    const [, id] = /incident ack (\w+)/.exec(await after());
    expect((await request(agent, "POST", `/v1/incidents/${id}/acknowledge`)).status).toBe(403);
    expect((await act("nonsense", "acknowledge")).status).toBe(404);
    expect(incidentSchema.strict().parse((await act(id, "acknowledge", { note: "Mine." })).body)).toMatchObject({
      state: "acknowledged",
      acknowledged: { by: "operator:ana", note: "Mine." },
    });
    expect(await after(5 * hour)).toEqual([]);
    expect((await status()).health).toBe("failing");

    const [second] = await messages(1, "dead", "mailbox_full");
    expect(await after()).toEqual(saying(new RegExp(`2 dead letters.*1 is new.*${second}`, "s")));
    expect(await incidents()).toMatchObject([{ id, state: "open", acknowledged: null }]);
    expect(await after(4 * hour)).toEqual(saying(/^Still open/));
  });

  test("that is silenced holds back its own news until the silence ends, and no other's", async () => {
    const { messages, after, act, restart, sql } = await watched();
    await messages(1, "dead", "mailbox_full");
    await after();
    expect((await act("dead:mailbox_full", "silence", { for: "6" })).body.field).toBe("for");
    expect((await act("dead:mailbox_full", "silence", { for: "6h" })).body.state).toBe("silenced");
    await messages(1, "dead", "mailbox_full");
    await messages(1, "dead", "too_large");
    await restart();
    expect(await after(hour)).toEqual(saying(/^Alarm: 1 dead letter: it is too large(?!.*mailbox)/s));

    await sql`update outbox.silences set until = now()`;
    expect(await after(minute)).toEqual(saying(/^Alarm: 2 dead letters: the recipient's mailbox/));
  });
});

test("due messages that do not move alarm, unless they are paused or others are moving", async () => {
  const { sql, draft, messages, after, request, operator, status, review } = await watched();
  const { id } = await draft();
  await sql`update outbox.messages set due_at = now() - interval '5 minutes'`;
  await request(operator, "POST", "/v1/pause");
  expect([...(await after()), ...(await after(minute))]).toEqual([]);
  expect((await status()).oldestWaiting).toMatchObject({ id, agent: "bot" });

  await request(operator, "POST", "/v1/resume");
  expect(await after()).toEqual([]);
  expect(await after(15_000)).toEqual(saying(/^Alarm: Messages on account `email\/default` are not moving/));
  await review((await messages(1, "dead", "mailbox_full"))[0], "discard");
  expect(await after()).toEqual(saying(/^Recovered: Messages on account/));
});

test("drafts from SQL that no relay admits alarm", async () => {
  const { sql, after } = await watched();
  await sql`update outbox.agents set sql_role = session_user where name = 'bot'`;
  await sql`select outbox.enqueue('{"to": "ana@example.com", "text": "Hello."}')`;
  expect([...(await after()), ...(await after(minute))]).toEqual([]);
  await sql`update outbox.messages set due_at = now() - interval '2 minutes'`;
  await after();
  expect(await after(15_000)).toEqual(saying(/^Alarm: Drafts from SQL are not being admitted/));
});

test("an approval left waiting alarms", async () => {
  const { sql, draft, after, review } = await watched();
  const { id } = await draft({ hold: true });
  expect(await after()).toEqual([]);
  await sql`update outbox.messages set changed_at = now() - interval '16 minutes' where id = ${id}`;
  expect(await after()).toEqual(saying(new RegExp(`^Alarm: 1 draft waits for approval.*outbox approve ${id}`, "s")));
  await review(id, "discard");
  expect(await after()).toEqual(saying(/^Recovered/));
});

test("an agent that keeps repeating a draft that the gate blocks alarms", async () => {
  const { post, after, status } = await watched({}, { guarded: true });
  await post({ to: "ana@example.com", text: "Your order has shipped." });
  const again = async () => (await post({ to: "ana@example.com", text: "It really has shipped." })).status;
  expect([await again(), await again(), await again(), await again()]).toEqual([403, 403, 403, 403]);
  expect(await after()).toEqual([]);
  await again();
  expect(await after()).toEqual(
    saying(/^Alarm: Agent `bot` keeps hitting the gate.*Blocked 5 times.*1 draft in 5 tries/s),
  );
  expect(await status()).toMatchObject({ review: { blocked: 1 }, lastDay: { blocked: 1 } });
});

test("a source of facts that fails is an incident, recovers nothing of its own, and stops no other check", async () => {
  const { sql, add, ping, messages, after, review, status } = await watched();
  await add({ slug: "job", every: "1h" });
  await ping("job/3");
  expect(await after()).toEqual(saying(/^Alarm: Monitor `bot\/job` is failing.*exited with 3/s));

  await sql`alter view outbox_routines.monitor_views rename to misplaced`;
  const [id] = await messages(1, "dead", "mailbox_full");
  expect((await after()).join()).toMatch(/^(?!.*Recovered)(?=.*1 dead letter).*monitors is broken.*monitor_views/s);
  expect((await status()).checks).toContainEqual(expect.objectContaining({ id: "broken:monitors" }));
  await review(id, "discard");
  expect(await after()).toEqual(saying(/^Recovered: 1 dead letter(?!.*Monitor)/s));
});

test("a job that never beats alarms from its registration, though the watchdog has only just started", async () => {
  const { add, age, after, restart, ping, apiHasListened } = await watched();
  await add({ slug: "job", every: "1h" });
  await age("121 minutes");
  await restart();
  await apiHasListened();
  expect(await after()).toEqual(saying(/^Alarm: Monitor `bot\/job` is late.*every 1h.*since it was added/s));
  await ping("job/start");
  expect(await after()).toEqual([]);
  await ping("job");
  expect(await after()).toEqual(saying(/^Recovered: Monitor `bot\/job`/));
});

describe("scheduled posts", () => {
  test("the day's blocked drafts are one digest, which waits through an outage, and a quiet day has none", async () => {
    const { messages, after, discord, restart } = await watched({
      WATCHDOG_DIGEST: "30 12 * * *",
      OUTBOX_PUBLIC_URL: "https://outbox.example.com",
    });
    await messages(3, "blocked", "suppressed");
    await messages(2, "blocked", "rate_gate");
    expect(await after()).toEqual([]);
    discord.script = () => ({ kind: "server-error" });
    expect(await after(30 * minute)).toEqual([]);
    discord.script = undefined;
    await restart();
    expect(await after()).toEqual(
      saying(/^Digest: 5 drafts blocked.*com\/approvals.*`bot`: 3 drafts, as the recipient is suppressed/s),
    );
    await after(24 * hour);
    expect(await after(24 * hour)).toEqual([]);
  });

  test("the status is posted at its local time, once for however many turns were missed", async () => {
    const { after, add } = await watched({ WATCHDOG_STATUS: "0 22 * * *", WATCHDOG_TZ: "Asia/Tokyo" });
    await add({ slug: "job", every: "1h" });
    expect([...(await after()), ...(await after(59 * minute))]).toEqual([]);
    expect(await after(minute)).toEqual(saying(/^Status: OK.*To review:\*\* nothing.*1 on time.*Nothing outside/s));
    expect(await after(72 * hour)).toHaveLength(1);
  });
});
