import type { FullStatus, Health, State } from "@outbox/core";
import type { StateEntries } from "@outbox/db/readings";
import { Counter, Gauge, Registry } from "prom-client";

type Sample = [labels: Record<string, string>, value: number];

const healths: Health[] = ["ok", "failing", "unknown"];

/** A new registry for each scrape: the figures are the database's, so the process keeps none. */
export function toMetrics(status: FullStatus, entries: StateEntries[]): Registry {
  const registry = new Registry();
  const add = (Kind: typeof Counter | typeof Gauge, name: string, help: string, samples: Sample[]): void => {
    const labelNames = Object.keys(samples[0]?.[0] ?? {});
    // Without a sample there are no label names, and the library would invent a bare zero.
    if (samples.length === 0) return;
    const metric = new Kind({ name: `outbox_${name}`, help, labelNames, registers: [registry] });
    for (const [labels, value] of samples) metric.inc(labels, value);
  };
  const by = (label: string, figures: Record<string, number>): Sample[] =>
    Object.entries(figures).map(([key, value]) => [{ [label]: key }, value]);
  const entered = (...states: State[]): Sample[] =>
    entries
      .filter(({ state }) => states.includes(state))
      .map(({ account, state, total }): Sample => [states.length > 1 ? { account, state } : { account }, total]);

  const { at, checks, counts, review, oldestWaiting } = status;
  const { total, ...troubled } = status.monitors;
  const onTime = total - troubled.late - troubled.stuck - troubled.failing;
  const dueSeconds = oldestWaiting ? Math.max(Date.parse(at) - Date.parse(oldestWaiting.since), 0) / 1000 : 0;
  const verdict = healths.map((health): Sample => [{ status: health }, Number(health === status.health)]);
  const findings = checks.map((check): Sample => [{ check: check.id, status: check.status }, 1]);

  add(Gauge, "health", "1 for the verdict of the whole system, and 0 for the other two.", verdict);
  add(Gauge, "check", "1 for each check, with its status.", findings);
  add(Gauge, "messages", "Messages in each state.", by("state", counts));
  add(Gauge, "review_messages", "Messages that wait for an operator.", by("state", review));
  add(Gauge, "oldest_due_seconds", "How long the oldest waiting message has been due.", [[{}, dueSeconds]]);
  add(Gauge, "monitors", "Monitors of scheduled jobs.", by("status", { ok: onTime, ...troubled }));
  add(Counter, "sent_total", "Messages that a provider accepted.", entered("sent"));
  add(Counter, "failed_total", "Messages that failed or fell into doubt.", entered("dead", "bounced", "unconfirmed"));
  add(Counter, "blocked_total", "Messages that a guard blocked.", entered("blocked"));
  return registry;
}
