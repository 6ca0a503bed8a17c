import { hostname } from "node:os";
import { type Check, coalesced, describeError, type RunningService, type ServiceOptions } from "@outbox/core";
import { code } from "@outbox/core/health";
import type { WatchdogSettings } from "@outbox/core/settings";
import { connect, listen, recordWatchdog } from "@outbox/db";
import { Announcer } from "./announcer.ts";
import { Discord } from "./discord.ts";
import { observe } from "./incidents.ts";
import { Inspector } from "./inspector.ts";
import { redirect } from "./news.ts";
import { StateFile } from "./state.ts";

/** Passes that notifications start are at least this far apart. */
const passGapMs = 200;

/**
 * Starts the watchdog. It holds the webhook and a login that can read health and nothing else. It needs no relay,
 * API or Redis, and starts and alarms while the database is down.
 */
export async function startWatchdog(
  { webhook, mention, intervalMs, remindMs }: WatchdogSettings,
  { databaseUrl, sandbox, log }: ServiceOptions,
  statePath: string,
): Promise<RunningService> {
  const sql = connect(databaseUrl, { name: "watchdog", deadlineMs: 5000 });
  const inspector = new Inspector(sql, sandbox);
  const discord = webhook && (await Discord.open(webhook, mention));
  const announcer = new Announcer({ discord, remindMs, sandbox, log });
  const file = new StateFile(statePath);
  const state = await file.load(log);
  redirect(state, webhook?.id ?? "log");

  let saveProblem: Check | undefined;
  const save = async (): Promise<void> => {
    saveProblem = await file.save(state).then(() => undefined, stateFileCheck);
  };

  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  let currentPass: Promise<void> = Promise.resolve();
  const pass = async (): Promise<void> => {
    const started = Date.now();
    const { checks, reachable, complete } = await inspector.inspect();
    observe(state, saveProblem ? [...checks, saveProblem] : checks, complete, Date.now());
    // Before and after: a crash in between repeats an alarm, and never loses one.
    await save();
    await announcer.announce(state);
    await save();
    if (reachable) {
      const record = { id: state.id, name: hostname(), periodMs: Math.max(intervalMs, 2000), fault: announcer.fault };
      await recordWatchdog(sql, record).catch((error) => log.warn({ error: describeError(error) }, "cannot beat"));
    }
    clearTimeout(timer);
    if (!stopped) timer = setTimeout(passSoon, Math.min(started + intervalMs, announcer.nextAt(state)) - Date.now());
  };
  let onFatal: (error: Error) => void = () => {};
  const failed = new Promise<Error>((resolve) => {
    onFatal = resolve;
  });
  const passSoon = coalesced(
    async () => {
      if (!stopped) currentPass = pass().catch(onFatal);
      await currentPass;
    },
    Math.min(passGapMs, intervalMs),
  );

  await pass();
  listen(sql, "outbox_review", passSoon);
  log.info({ alarms: discord ? "discord" : "log only" }, "watchdog ready");
  return {
    failed,
    stop: async () => {
      stopped = true;
      clearTimeout(timer);
      await currentPass;
      discord?.close();
      await sql.end({ timeout: 0 });
    },
  };
}

function stateFileCheck(error: unknown): Check {
  return {
    id: "state-file",
    status: "failing",
    title: "The watchdog cannot save its state",
    found: `${code(describeError(error))} A restart would repeat alarms, and forget those that wait.`,
    next: `Check the space and permissions of its folder: ${code("df -h $OUTBOX_HOME")}`,
  };
}
