import { databaseCheck, runChecks } from "@outbox/core/health";
import fc from "fast-check";
import { expect, test } from "vitest";
import { account, ago, facts, monitor, monitors, relay, review } from "../../core/test/facts.ts";
import { composeAlarm } from "../src/alarm.ts";
import { observe } from "../src/incidents.ts";
import { muteSymptoms } from "../src/inspector.ts";
import { dueNews, markAnnounced, upcomingNews } from "../src/news.ts";
import { emptyState } from "../src/state.ts";

const hour = 3_600_000;
const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);
const healthy = () => runChecks(facts());
const deadLetters = (members) => runChecks(facts({ reviews: [review(members)] }));
const thirtyLate = monitors(...range(30).map((n) => monitor({ slug: `job-${n}` })));
const staleRelay = () => runChecks(facts({ relays: [relay({ beatAt: ago(60) })] }));

/** Runs passes on a made-up clock. The state goes through JSON before each, as it does across a restart. */
function timeline() {
  let state = emptyState();
  let now = 1e12;
  const posts = [];
  return {
    posts,
    titles: () => posts.flatMap(({ embeds }) => embeds.map(({ title }) => title)),
    run(ms, checksAt, { step = 200, complete = true, discordUp = true } = {}) {
      for (let elapsed = 0; elapsed < ms; elapsed += step, now += step) {
        state = JSON.parse(JSON.stringify(state));
        observe(state, muteSymptoms(state, checksAt(elapsed), now), complete, now);
        const due = dueNews(upcomingNews(state, 4 * hour, now), now);
        if (due.length === 0 || !discordUp) continue;
        const alarm = composeAlarm(due, { sandbox: false });
        posts.push({ ...alarm, at: now - 1e12 });
        markAnnounced(state, alarm.covers, now);
      }
    },
  };
}

test("an incident opens once, reminds on schedule, and recovers once", () => {
  const { run, posts } = timeline();
  run(9 * hour, staleRelay, { step: 60_000 });
  run(hour, healthy, { step: 60_000 });
  expect(posts.map(({ at, headline }) => [at / hour, headline.split(":")[0]])).toEqual([
    [0, "Alarm"],
    [4, "Still open"],
    [8, "Still open"],
    [9, "Recovered"],
  ]);
});

test("a burst of dead letters is one alarm with the count", () => {
  const { run, titles } = timeline();
  run(10_000, (elapsed) => deadLetters(range(Math.min(80, 20 + elapsed / 10))));
  expect(titles()).toEqual(["Alarm: 80 dead letters: the provider refused the recipient"]);
});

test("10,000 dead letters in a minute make five posts, the first within two seconds and the last with the total", () => {
  const { run, posts } = timeline();
  run(120_000, (elapsed) => deadLetters(range(Math.min(10_000, Math.ceil((elapsed + 1) / 6)))), { step: 400 });
  expect(posts).toHaveLength(5);
  expect(posts[0].at).toBeLessThan(2000);
  expect(posts[4].headline).toContain("10,000 dead letters");
});

test("a new dead letter is announced although another left at the same moment", () => {
  const { run, posts } = timeline();
  run(10_000, () => deadLetters([1, 2]));
  run(10_000, () => deadLetters([2]));
  run(10_000, () => deadLetters([3]));
  expect(posts).toHaveLength(2);
  expect(posts[1].embeds[0].description).toContain("1 is new");
});

test("old dead letters that come into sight as a flood is cleared are not news, and one that commits late is", () => {
  const { run, posts } = timeline();
  run(5000, () => deadLetters(range(2000, 1)));
  run(5000, () => deadLetters(range(2001)));
  expect(posts[1].embeds[0].description).toContain("1 is new");
  run(60_000, (elapsed) => deadLetters(range(Math.max(10, 2001 - elapsed / 10))), { step: 1000 });
  expect(posts).toHaveLength(2);
  run(5000, () => deadLetters([...range(9), 5000]));
  expect(posts).toHaveLength(3);
});

test("a recovery bears the title that was announced", () => {
  const { run, titles } = timeline();
  run(10_000, (elapsed) => deadLetters(range(elapsed < 5000 ? 3 : 1)));
  run(1000, healthy);
  expect(titles()[1]).toMatch(/^Recovered: 3 dead letters/);
});

test("what came and went during a Discord outage is still told", () => {
  const { run, titles } = timeline();
  run(5000, staleRelay, { discordUp: false });
  run(5000, healthy, { discordUp: false });
  run(5000, healthy);
  expect(titles()).toEqual(["Came and went: A relay's heartbeat is stale"]);
});

test("a dead database is one alarm, and recovers nothing that it hides", () => {
  const { run, titles } = timeline();
  run(5000, () => deadLetters([1]));
  run(5000, () => [databaseCheck("connect ECONNREFUSED")], { complete: false });
  run(5000, () => deadLetters([1]));
  expect(titles().slice(1)).toEqual(["Alarm: The database is unreachable", "Recovered: The database is unreachable"]);
});

test.for([
  ["database", () => [databaseCheck("connect ECONNREFUSED")], false],
  ["API", () => runChecks(facts({ ...thirtyLate, api: { periodMs: 5000, beatAt: ago(11) } })), true],
])(
  "a lost %s is one alarm and not thirty late monitors, until they have had time to report",
  ([, outage, complete]) => {
    const { run, titles } = timeline();
    run(300_000, outage, { complete, step: 5000 });
    run(110_000, () => runChecks(facts(thirtyLate)), { step: 5000 });
    expect(titles()).toEqual([
      expect.stringMatching(/^Alarm: The \w+ is unr/),
      expect.stringMatching(/^Recovered: The/),
    ]);
    run(20_000, () => runChecks(facts(monitors(monitor({ slug: "job-7" })))), { step: 5000 });
    expect(titles().slice(2)).toEqual(["Alarm: Monitor `bot/job-7` is late"]);
  },
);

test("a flood whose cause keeps changing makes no more posts, and every cause is told", () => {
  const { run, posts, titles } = timeline();
  const causes = (elapsed) => range(Math.min(9, 1 + Math.floor(elapsed / 7000)));
  const flood = (elapsed) =>
    runChecks(facts({ reviews: causes(elapsed).map((n) => review([n], { code: `cause_${n}` })) }));
  run(120_000, flood);
  expect(posts).toHaveLength(5);
  expect(titles()).toHaveLength(9);
});

test("flapping is damped", () => {
  const { run, titles } = timeline();
  run(600_000, (elapsed) => (elapsed % 20_000 < 10_000 ? staleRelay() : healthy()), { step: 5000 });
  run(600_000, healthy, { step: 5000 });
  expect(titles().map((title) => title.split(":")[0])).toEqual(["Alarm", "Recovered", "Alarm", "Recovered"]);
});

test("the loss of the last relay is news, though the loss of the first is open", () => {
  const { run, posts } = timeline();
  const lost = (id) => relay({ id, beatAt: ago(60) });
  for (const other of [relay(), lost("b")]) run(20_000, () => runChecks(facts({ relays: [lost("a"), other] })));
  expect(posts.map(({ embeds }) => /Found:\*\* (.*)/.exec(embeds[0].description)[1])).toEqual([
    "1 other relay still at work.",
    "No relay is sending.",
  ]);
});

test("so is its clean stop", () => {
  const { run, posts } = timeline();
  for (const stoppedAt of [null, ago(30)]) {
    run(20_000, () => runChecks(facts({ relays: [relay({ id: "a", beatAt: ago(60) }), relay({ stoppedAt })] })));
  }
  expect(posts[1].embeds[0].description).toContain("No relay is sending.");
});

test("an account's new trouble is news, and going back and forth between troubles is damped", () => {
  const { run, titles } = timeline();
  const resting = (code) =>
    runChecks(facts({ accounts: [account({ trouble: { code, message: "No." }, troubleSince: ago(90) })] }));
  run(5000, () => runChecks(facts({ relays: [relay({ beatAt: ago(60), stoppedAt: ago(60) })] })));
  run(600_000, (elapsed) => resting(elapsed % 20_000 < 10_000 ? "login_refused" : "tls_failed"), { step: 5000 });
  expect(titles()).toEqual([
    "Alarm: Account `email/default` has no live relay",
    "Alarm: Account `email/default` is resting: its login was refused",
    "Alarm: Account `email/default` is resting: no secure connection could be made",
  ]);
});

test("an alarm always fits Discord's limits, and quoted text stays inside its quotes", () => {
  const nasty = fc.constantFrom(
    "@everyone",
    "`",
    "```",
    "\n# Big",
    "[x](https://evil.example)",
    "<@1>",
    "||",
    "é".repeat(400),
  );
  const text = fc
    .array(fc.oneof(nasty, fc.string({ unit: "binary" })), { maxLength: 8 })
    .map((parts) => parts.join(""));
  fc.assert(
    fc.property(fc.array(fc.array(text, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 14 }), (causes) => {
      const reviews = causes.map((reasons, index) =>
        review(range(80), {
          code: `cause_${index}`,
          latest: reasons.map((reason) => ({ id: "id", recipient: reason, reason })),
        }),
      );
      const { run, posts, titles } = timeline();
      run(60_000, () => runChecks(facts({ reviews })), { step: 10_000 });
      expect(titles()).toHaveLength(causes.length);
      for (const { headline, embeds } of posts) {
        expect(headline.length).toBeLessThan(1900);
        expect(embeds.length).toBeLessThanOrEqual(10);
        expect(embeds.map(({ title, description }) => title + description).join("").length).toBeLessThanOrEqual(6000);
        for (const { title, description } of embeds) {
          expect([title.length <= 256, description.length <= 4096]).toEqual([true, true]);
          expect(description).toContain("`id` to `");
          expect(description.replace(/`[^`\n]+`/g, "")).not.toMatch(/[`@#|<]|https/);
        }
      }
    }),
    { seed: 20270102, numRuns: 40 },
  );
});
