import { coalesced, type RunningService, type ServiceOptions } from "@outbox/core";
import type { WatchdogSettings } from "@outbox/core/settings";
import { listen } from "@outbox/db";
import { Watch } from "./watch.ts";

/** Passes that notifications start are at least this far apart. */
const passGapMs = 200;

/**
 * Starts the watchdog. It holds the webhook and a login that can read health and nothing else. It needs no relay,
 * API or Redis, and starts and alarms while the database is down.
 */
export async function startWatchdog(
  settings: WatchdogSettings,
  options: ServiceOptions,
  statePath: string,
): Promise<RunningService> {
  const { intervalMs } = settings;
  const watch = await Watch.open(settings, options, statePath);
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;

  // Apart from the pass, so that a host that hangs delays no alarm.
  const errand = (task: () => Promise<void>): (() => void) =>
    coalesced(async () => (stopped ? undefined : task()), intervalMs / 2);
  const errands = [errand(() => watch.pingOutside()), errand(() => watch.knockOnApi())];

  const pass = async (): Promise<void> => {
    const started = Date.now();
    await watch.pass();
    for (const run of errands) run();
    clearTimeout(timer);
    if (!stopped) timer = setTimeout(passSoon, Math.min(started + intervalMs, watch.announcer.nextAt()) - Date.now());
  };
  let onFatal: (error: Error) => void = () => {};
  const failed = new Promise<Error>((resolve) => {
    onFatal = resolve;
  });
  let currentPass: Promise<void> = Promise.resolve();
  const passSoon = coalesced(
    async () => {
      if (!stopped) currentPass = pass().catch(onFatal);
      await currentPass;
    },
    Math.min(passGapMs, intervalMs),
  );

  await watch.knockOnApi();
  await pass();
  listen(watch.sql, "outbox_review", passSoon);
  options.log.info({ alarms: settings.webhook ? "discord" : "log only" }, "watchdog ready");
  return {
    failed,
    stop: async () => {
      stopped = true;
      clearTimeout(timer);
      await currentPass;
      await watch.close();
    },
  };
}
