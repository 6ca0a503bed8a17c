import { setTimeout as sleep } from "node:timers/promises";
import type { Reason, ServiceOptions } from "@outbox/core";
import type { WatchdogSettings } from "@outbox/core/settings";
import { Watch } from "./watch.ts";

/** Long enough to gather a burst, or to sit out a short rate limit. What is due later waits for the next run. */
const lingerMs = 6000;

export interface Outcome {
  /** The titles of the incidents that are open. */
  incidents: string[];
  /** Why alarms reach nobody. */
  fault?: Reason;
}

/** Does what a running watchdog would do now, for cron. The state file carries the rest from run to run. */
export async function watchOnce(
  settings: WatchdogSettings,
  options: ServiceOptions,
  statePath: string,
): Promise<Outcome> {
  const watch = await Watch.open(settings, options, statePath);
  const { announcer, state } = watch;
  try {
    await watch.knockOnApi();
    await watch.pass();
    const leaveAt = Date.now() + lingerMs;
    while (!state.fault && Math.max(announcer.nextAt(), Date.now()) < leaveAt) {
      await sleep(Math.max(announcer.nextAt() - Date.now(), 0));
      await watch.pass();
    }
    await watch.pingOutside();
    await watch.save();
    const open = Object.values(state.incidents).filter(({ clearedAt }) => clearedAt === undefined);
    return { incidents: open.map(({ check }) => check.title), fault: announcer.fault };
  } finally {
    await watch.close();
  }
}
