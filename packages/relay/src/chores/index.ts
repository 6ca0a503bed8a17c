import { coalesced, describeError } from "@outbox/core";
import { admitIntake, exemptOperator, listen, type NotificationChannel, tidyUp } from "@outbox/db";
import type { RelayContext } from "../context.ts";
import { receiptChores } from "./receipts.ts";
import { upkeepChores } from "./upkeep.ts";
import { watchTheWatchdog } from "./watch-the-watchdog.ts";

/** Recurring work beside sending. Every relay runs it, so it must be safe to run many times at once. */
export interface Chore {
  name: string;
  everyMs: number;
  wakesOn?: NotificationChannel;
  /** Resolves to true if there is more to do at once. */
  run(): Promise<unknown>;
  /** Lets go of any connection of its own. */
  stop?(): void;
}

function choresOf(context: RelayContext): Chore[] {
  const { sql, actor, pooled, settings } = context;
  const { operatorEmail } = settings;
  const chores: Chore[] = [
    {
      name: "admitting drafts from SQL",
      everyMs: pooled ? 250 : 2500,
      wakesOn: "outbox_intake",
      run: async () => (await admitIntake(sql, actor)) > 0,
    },
    { name: "tidying", everyMs: 60_000, run: () => tidyUp(sql) },
    ...upkeepChores(context),
    ...receiptChores(context),
  ];
  if (operatorEmail) {
    chores.push(
      {
        name: "exempting OPERATOR_EMAIL",
        everyMs: 60_000,
        run: () => exemptOperator(sql, operatorEmail.toLowerCase()),
      },
      { name: "watching the watchdog", everyMs: 2500, run: watchTheWatchdog(context, operatorEmail) },
    );
  }
  return chores;
}

/** Returns the function that stops them. Each has its own timer, so a stuck one delays nothing else. */
export function startChores(context: RelayContext): () => void {
  let stopped = false;
  const chores = choresOf(context);
  const timers = chores.map(({ name, everyMs, wakesOn, run }) => {
    let failing = false;
    const trigger = coalesced(async () => {
      try {
        while (!stopped && (await run()) === true);
        failing = false;
      } catch (error) {
        if (!failing && !stopped) context.log.error({ error: describeError(error) }, `${name} failed`);
        failing = true;
      }
    });
    if (wakesOn && !context.pooled) listen(context.sql, wakesOn, trigger);
    trigger();
    return setInterval(trigger, everyMs);
  });
  return () => {
    stopped = true;
    for (const timer of timers) clearInterval(timer);
    for (const chore of chores) chore.stop?.();
  };
}
