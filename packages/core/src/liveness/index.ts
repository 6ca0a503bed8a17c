// Health's own rules, asked about one host. Another host's relay or watchdog must not vouch for this one's.
import type { Check } from "../check.ts";
import type { Facts } from "../health/facts.ts";
import { watchdogChecks } from "../health/oversight.ts";
import { isLive } from "../health/relays.ts";

export type Liveness = Pick<Check, "status" | "title" | "found">;

export function relayOn(host: string, beats: Pick<Facts, "now" | "relays">): Liveness {
  // A relay is named HOST/PID.
  const live = beats.relays.some((relay) => relay.name.startsWith(`${host}/`) && isLive(beats as Facts, relay));
  return live
    ? { status: "ok", title: "The relay is at work" }
    : { status: "unknown", title: "No relay on this host has finished a sweep lately" };
}

export function watchdogOn(host: string, facts: Facts): Liveness {
  const [check] = watchdogChecks({ ...facts, watchdogs: facts.watchdogs.filter(({ name }) => name === host) });
  const { status, title, found } = check as Check;
  return { status, title, found };
}
