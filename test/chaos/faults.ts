import { setTimeout as sleep } from "node:timers/promises";
import { isUnavailable } from "@outbox/db";
import pRetry from "p-retry";
import { leaseMs } from "./fleet.ts";
import { smtpMishaps, smtpOpeningMishaps, twilioMishaps } from "./providers.ts";
import { claimerOf } from "./records.ts";

function rethrowUnlessOutage(error) {
  if (!isUnavailable(error)) throw error;
}

/** Signals the relay whose message a provider holds at one of these steps, so that the fault never hits an idle one. */
function strikeRelay({ fleet, providers, random, over, victims }, steps, strike) {
  return providers.whileHolding(steps, over, async (address) => {
    const pid = address && (await claimerOf(fleet.stack.sql, address).catch(rethrowUnlessOutage));
    const spared = fleet.relays.filter((relay) => !victims.has(relay));
    const relay = spared.find((candidate) => candidate.pid === pid) ?? random.pick(spared);
    victims.add(relay);
    await strike(relay);
    return relay;
  });
}

/** Each does its harm, and resolves when it has put back what it took away. */
export const faults = {
  async "relay killed"(scene) {
    const relay = await strikeRelay(scene, ["stored"], (victim) => {
      scene.kills.push({ pid: victim.pid, at: Date.now(), roundStart: scene.roundStart, alone: scene.alone });
      return victim.stop("SIGKILL");
    });
    await sleep(scene.random.between(0, 1000));
    await relay.start();
  },

  async "relay frozen"(scene) {
    const steps = scene.random.pick([["data"], ["body"], ["stored"]]);
    const relay = await strikeRelay(scene, steps, (victim) => victim.signal("SIGSTOP"));
    await sleep(leaseMs + scene.outageMs);
    relay.signal("SIGCONT");
  },

  async "API killed"({ fleet }) {
    await fleet.api.stop("SIGKILL");
    await fleet.api.start();
  },

  async "Postgres crashed"({ fleet, outageMs }) {
    await fleet.crashPostgres();
    await sleep(outageMs);
    await fleet.startPostgres();
  },

  async "backends terminated"({ fleet, random }) {
    const terminate = () => fleet.superuser`
      select pg_terminate_backend(pid) from pg_stat_activity
      where backend_type = 'client backend' and application_name <> 'outbox test'`;
    for (let volleys = random.between(1, 4); volleys > 0; volleys--) {
      await pRetry(terminate, { retries: 600, factor: 1, minTimeout: 200, shouldRetry: (e) => isUnavailable(e.error) });
      await sleep(random.between(20, 300));
    }
  },

  async "proxy silent"({ fleet, random, outageMs }) {
    fleet.proxy.silence();
    await sleep(leaseMs + outageMs);
    fleet.proxy.recover(random.pick(["late", "cut"]));
  },

  async "Redis emptied"({ fleet, outageMs }) {
    await fleet.stack.redis.kill();
    await sleep(outageMs);
    await fleet.stack.redis.start();
  },

  async "SMTP misbehaving"({ providers, random, over, occurrence }) {
    const opening = smtpOpeningMishaps[occurrence % smtpOpeningMishaps.length];
    await providers.inflict([...random.shuffle(smtpMishaps), opening], over);
  },

  async "Twilio misbehaving"({ providers, random, over }) {
    await providers.inflict(random.shuffle(twilioMishaps), over);
  },
};

export function faultsOn(backend) {
  return Object.keys(faults).filter((name) => backend === "redis" || name !== "Redis emptied");
}

/**
 * Deals `count` faults into rounds, whose faults overlap. Each deal has every kind once, and one more kill in a
 * round of its own: only there can the time to resume be put down to the kill.
 */
export function planRounds(kinds, count, random) {
  const rounds = [];
  let left = count;
  while (left > 0) {
    const deck = random.shuffle(kinds).slice(0, left - 1);
    left -= deck.length + 1;
    rounds.push(["relay killed"]);
    while (deck.length > 0) rounds.push(deck.splice(0, random.between(2, 4)));
  }
  return rounds;
}
