import { Refusal } from "@outbox/core";
import * as db from "@outbox/db";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MessageModel } from "./message-model.ts";
import { withRelayMoves } from "./relay-moves.ts";

/**
 * One message, relays that stall between any two steps and repeat their writes, and an operator who acts at any
 * moment. Each step is made on Postgres and on the model. `copies` is the truth that only the provider knows.
 */
const steps = {
  async claim({ outbox, model, accountId, attempts }) {
    const [claim] = await outbox.claimMany(1, accountId);
    expect(claim !== undefined).toBe(model.claim());
    if (claim) attempts.unshift({ claim, reports: [] });
  },

  async mark({ outbox, model }, { attempt }) {
    if (!attempt || attempt.verdict) return;
    attempt.granted = await outbox.mark(attempt.claim);
    expect(attempt.granted).toBe(model.mark(attempt.claim));
  },

  /** The provider acts. Without a mark, it can only turn the message down. */
  answer({ copies }, { attempt, verdict, rejected, slow }) {
    if (!attempt || attempt.verdict) return;
    attempt.verdict = verdict === "sent" && !attempt.granted ? "queued" : verdict;
    const fatesIf = (fate) =>
      attempt.claim.fates.map((was, index) =>
        was !== "sending" ? null : (fate !== "queued" && rejected[index]) || fate,
      );
    for (const [index, fate] of fatesIf(attempt.verdict).entries()) if (fate === "sent") copies[index] += 1;
    const said = slow && attempt.granted ? ["unconfirmed", attempt.verdict] : [attempt.verdict];
    attempt.reports = said.map((fate) => [fate, fatesIf(fate)]);
  },

  /** A write whose acknowledgement is `lost` will be made again. */
  async report({ outbox, model }, { attempt, lost }) {
    const report = lost ? attempt?.reports[0] : attempt?.reports.shift();
    if (!report) return;
    await outbox.reportAs(attempt.claim, ...report);
    model.report(attempt.claim, ...report);
  },

  async loseLease({ outbox, model, id }) {
    await outbox.loseLease({ id });
    model.loseLease();
  },

  async expire({ outbox, model, id }) {
    await outbox.expire({ id });
    model.expire();
  },

  async togglePause({ outbox, model, account }) {
    model.paused = !model.paused;
    await db.setPaused(outbox.sql, outbox.operator, model.paused, { account });
  },

  async review({ outbox, model, id }, { action, acceptDuplicate }) {
    const answer = await outbox.review(id, action, { acceptDuplicate }).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
    });
    expect(answer !== undefined).toBe(model[action](acceptDuplicate));
  },
};

const weighted = (weights) =>
  fc.constantFrom(...Object.entries(weights).flatMap(([value, weight]) => Array(weight).fill(value)));
const step = (name, fields = {}) => fc.record({ name: fc.constant(name), ...fields });
/** How many attempts ago. */
const age = weighted({ 0: 3, 1: 2, 2: 1 });
const answerFields = {
  verdict: weighted({ sent: 3, retrying: 3, dead: 1, queued: 1 }),
  rejected: fc.array(fc.constantFrom(null, null, null, null, "retrying", "dead"), { minLength: 3, maxLength: 3 }),
  slow: fc.boolean(),
};
const review = (action) => step("review", { action, acceptDuplicate: fc.constantFrom(true, true, true, false) });
const interference = fc.oneof(
  { weight: 4, arbitrary: step("loseLease") },
  { weight: 4, arbitrary: review(weighted({ retry: 3, cancel: 1, confirm: 1, discard: 1 })) },
  { weight: 3, arbitrary: step("report", { age, lost: fc.boolean() }) },
  { weight: 2, arbitrary: step("mark", { age }) },
  { weight: 2, arbitrary: step("answer", { age, ...answerFields }) },
  step("claim"),
  step("expire"),
  step("togglePause"),
);
const maybe = (arbitrary) => fc.option(arbitrary, { freq: 3 });
/** Wholly random steps seldom get past a claim, so a history is a row of attempts, each disturbed at every joint. */
const disturbedAttempt = fc
  .tuple(
    step("claim"),
    fc.oneof({ weight: 2, arbitrary: fc.constant(null) }, interference),
    maybe(step("mark")),
    maybe(interference),
    maybe(step("answer", answerFields)),
    maybe(fc.oneof(step("report", { lost: fc.boolean() }), step("loseLease"))),
    maybe(interference),
    maybe(review(weighted({ retry: 6, discard: 1 }))),
  )
  .map((chosen) => chosen.filter(Boolean));
const history = fc.array(disturbedAttempt, { minLength: 1, maxLength: 6, size: "max" }).map((each) => each.flat());

async function take(world, { name, age = 0, ...choices }) {
  const { outbox, model, id, copies, seen } = world;
  const before = model.fates;
  await steps[name](world, { attempt: world.attempts[age], ...choices });
  const [row] = await outbox.sql`select state::text, fates::text[], attempt from outbox.messages where id = ${id}`;
  expect(row).toEqual({ state: model.state, fates: model.fates, attempt: model.attempt });

  for (const [index, { fate, resends, confirmed }] of model.people.entries()) {
    if (fate !== before[index]) seen.add(`${before[index]} → ${fate}`);
    expect(copies[index], "never twice, unless an operator took the risk").toBeLessThanOrEqual(1 + resends);
    if (fate === "sent" && !confirmed) expect(copies[index], "sent means a copy").toBeGreaterThan(0);
    if (copies[index] === 0) continue;
    const truthful = ["sending", "sent", "unconfirmed", ...(resends > 0 ? ["queued", "retrying"] : [])];
    expect(truthful, "a copy is never denied").toContain(fate);
  }
}

test("Postgres follows the model through any history, and no history ends in a second copy or a false state", async () => {
  const outbox = await withRelayMoves();
  const seen = new Set();
  let serial = 0;

  const property = fc.asyncProperty(fc.integer({ min: 1, max: 3 }), history, async (size, chosen) => {
    // An account of its own keeps each history from claiming what another left behind.
    const account = `history${serial++}`;
    const accountId = await outbox.account({ name: account });
    const to = Array.from({ length: size }, (_, index) => `person${index}.${account}@example.com`);
    const { id } = await outbox.draft({ account, to });
    const model = new MessageModel(size);
    const world = { outbox, model, id, account, accountId, seen, attempts: [], copies: to.map(() => 0) };
    for (const next of chosen) await take(world, next);

    // Whatever went before, one healthy relay brings it to rest.
    world.attempts = [];
    const healthy = [model.paused && "togglePause", "loseLease", model.expired && "expire", "claim"].filter(Boolean);
    for (const name of [...healthy, "mark", "answer", "report"]) {
      await take(world, { name, verdict: "sent", rejected: [] });
    }
    expect(["sent", "dead", "unconfirmed", "cancelled"]).toContain(model.state);
  });
  await fc.assert(property, {
    seed: Number(process.env.MODEL_SEED ?? 1),
    numRuns: Number(process.env.MODEL_RUNS ?? 200),
  });

  const reachable = {
    queued: ["sending", "cancelled", "dead", "unconfirmed", "sent"],
    retrying: ["sending", "cancelled", "dead"],
    sending: ["sent", "retrying", "dead", "unconfirmed", "queued", "cancelled"],
    unconfirmed: ["sent", "queued", "retrying", "dead"],
    dead: ["queued", "cancelled"],
  };
  const changes = Object.entries(reachable).flatMap(([from, targets]) => targets.map((to) => `${from} → ${to}`));
  expect(changes.filter((change) => !seen.has(change))).toEqual([]);
});
