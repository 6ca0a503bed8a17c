import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { faults, faultsOn, planRounds } from "./faults.ts";
import { connections, leaseMs, startFleet } from "./fleet.ts";
import { judge, unannounced } from "./judge.ts";
import { directProviders } from "./providers.ts";
import { seeded } from "./random.ts";
import { anyInFlight, readMessages, readRecoveries } from "./records.ts";
import { createTraffic } from "./traffic.ts";

/** After this long with no new copy, the run stops waiting, and the judge says what is missing. */
const patienceMs = 90_000;
/** In a flood, the watchdog's posts are up to five minutes apart. */
const alarmPatienceMs = 330_000;

/**
 * Sends `messages` through a fleet while injecting faults, round by round, and judges the outcome. The seed fixes
 * the drafts, the faults and their lengths. Where they land in a message's life is up to the scheduler.
 */
export async function faultRun({
  seed,
  backend,
  messages,
  faults: count,
  kinds = faultsOn(backend),
  longestOutageMs,
  tamper = async () => {},
  onRound = () => {},
}) {
  const givenUp = new AbortController();
  const giveUp = (reason) => givenUp.abort(reason);
  onTestFinished(() => giveUp());
  const fleet = await startFleet(backend, giveUp);
  const { stack } = fleet;
  await tamper(stack.sql);
  const traffic = createTraffic(stack, givenUp.signal);
  const run = { seed, longestOutageMs, fleet, providers: directProviders(stack), kills: [], injected: {} };

  const stalled = setTimeout(() => giveUp(new Error("Nothing has moved for too long.")), patienceMs).unref();
  for (const { received } of [stack.smtp, stack.twilio]) received.on(() => stalled.refresh());
  const until = async (condition) => {
    while (!givenUp.signal.aborted && !(await condition())) await sleep(100);
  };
  const drained = () => until(async () => !(await anyInFlight(stack.sql).catch(() => true)));

  const rounds = planRounds(kinds, count, seeded(seed, "plan"));
  const abandoned = once(givenUp.signal, "abort");
  for (const [index, names] of rounds.entries()) {
    if (givenUp.signal.aborted) break;
    const total = Math.round((messages * (index + 1)) / rounds.length);
    const over = traffic.draftUpTo(total).then(drained, giveUp);
    await Promise.race([Promise.all([playRound(run, index, names, over), over]).catch(giveUp), abandoned]);
    // A frozen relay may have brought news since.
    await drained();
    run.providers.disarm();
    onRound(`round ${index + 1} of ${rounds.length}, ${total} messages: ${names.join(" + ")}`);
  }

  // Once the relays have gone, no copy can come after the verdict.
  await Promise.all(fleet.relays.map((relay) => relay.stop("SIGTERM")));
  const stored = await readMessages(stack.sql);
  clearTimeout(stalled);
  const alarmsDue = Date.now() + alarmPatienceMs;
  await until(() => Date.now() > alarmsDue || unannounced(stored, stack.discord.received.all).length === 0);

  const evidence = {
    leaseMs,
    connections,
    acknowledged: traffic.acknowledged,
    kills: run.kills,
    copies: [
      ...stack.smtp.received.all.flatMap(({ to, connection }) => to.map((address) => ({ address, connection }))),
      ...stack.twilio.received.all.map(({ to }) => ({ address: to })),
    ],
    offers: run.providers.offers,
    posts: stack.discord.received.all,
    messages: stored,
    recoveries: await readRecoveries(stack.sql),
  };
  const { verdict, aftermaths } = judge(evidence);
  return { verdict, gaveUp: givenUp.signal.reason, figures: figuresOf(run, evidence, aftermaths) };
}

/** The faults begin within moments of each other, once the round's first messages are arriving. */
async function playRound({ seed, longestOutageMs, fleet, providers, kills, injected }, index, names, over) {
  const { received } = fleet.stack.smtp;
  const round = {
    fleet,
    providers,
    kills,
    over,
    roundStart: Date.now(),
    alone: names.length === 1,
    victims: new Set(),
  };
  await Promise.race([received.waitForCount(received.count + seeded(seed, index).between(5, 30)), over]);
  await Promise.all(
    names.map(async (name) => {
      const random = seeded(seed, index, name);
      const occurrence = injected[name] ?? 0;
      injected[name] = occurrence + 1;
      const staggerMs = random.between(0, 150);
      // A small round can be over by then, and a lone fault must not miss it.
      if (!round.alone) await sleep(staggerMs);
      // Most outages are brief, and a few are long.
      await faults[name]({ ...round, random, occurrence, outageMs: longestOutageMs * random.fraction() ** 4 });
    }),
  );
}

function figuresOf({ injected, providers }, { acknowledged, messages, copies, posts, recoveries }, aftermaths) {
  const states = {};
  for (const { state, cause } of messages) {
    const name = cause ? `${state} (${cause})` : state;
    states[name] = (states[name] ?? 0) + 1;
  }
  const resumed = aftermaths.flatMap((aftermath) => aftermath.resumed);
  return {
    acknowledged: acknowledged.length,
    states,
    copies: copies.length,
    faults: injected,
    providerMishaps: providers.struck,
    leasesRecovered: recoveries.length,
    mostInDoubtAfterKill: Math.max(0, ...aftermaths.map(({ inDoubt }) => inDoubt.length)),
    timedResumptions: resumed.length,
    slowestResumptionMs: Math.max(0, ...resumed.map(({ afterMs }) => afterMs)),
    posts: posts.length,
  };
}
