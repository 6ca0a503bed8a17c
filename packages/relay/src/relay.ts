import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { type RunningService, type ServiceOptions, withDeadline } from "@outbox/core";
import type { RelaySettings } from "@outbox/core/settings";
import { listen, openServiceDatabase, recordRelay, registerAccount } from "@outbox/db";
import { AccountRunner } from "./account-runner.ts";
import { startChores } from "./chores/index.ts";
import type { RelayContext } from "./context.ts";
import { Journal } from "./journal.ts";
import { loadProvider } from "./providers/index.ts";
import { heartbeatPeriod, Sweeper } from "./sweeper.ts";

/** Stands in for notifications behind a pooler. */
const pollMs = 250;

/**
 * Starts a relay. It alone holds the providers' credentials, trusts nothing but Postgres, and listens on no port.
 * Resolves once its accounts are registered.
 */
export async function startRelay(
  settings: RelaySettings,
  { databaseUrl, sandbox, log }: ServiceOptions,
): Promise<RunningService> {
  const database = await openServiceDatabase(databaseUrl, sandbox, { name: "relay", connections: 4 });
  const { sql } = database;
  const name = `${hostname()}/${process.pid}`;
  const actor = `relay:${name}`;
  const context: RelayContext = { ...database, settings, actor, log, journal: new Journal(sql, actor, log) };
  const runners: AccountRunner[] = [];
  const record = { id: randomUUID(), name, accountIds: [] as number[], periodMs: heartbeatPeriod(settings.leaseMs) };
  let onFatal: (error: Error) => void = () => {};
  const failed = new Promise<Error>((resolve) => {
    onFatal = resolve;
  });
  const sweeper = new Sweeper(context, record, runners, onFatal);
  const wake = (accountId?: string): void => {
    for (const runner of runners) if (accountId === undefined || accountId === String(runner.id)) runner.wake();
  };
  const poll = database.pooled ? setInterval(wake, pollMs) : undefined;
  let stopChores: (() => void) | undefined;

  const stop = async (): Promise<void> => {
    stopChores?.();
    clearInterval(poll);
    sweeper.windDown();
    try {
      const finished = Promise.all(runners.map((runner) => runner.stop()));
      // The sends have their own timeouts, so only the database can take longer. Leases cover what is left.
      await withDeadline(finished, settings.timeoutMs + 10_000, "The database");
      sweeper.stop();
      // If it cannot say goodbye, its silence raises an alarm, which is the safe side.
      await recordRelay(sql, record, "stop").catch(() => {});
    } finally {
      sweeper.stop();
      await sql.end({ timeout: 1 });
    }
  };

  try {
    for (const account of settings.accounts) {
      const openLink = await loadProvider(account, settings.timeoutMs);
      const sender = account.channel === "email" ? account.from.address : account.from;
      const id = await registerAccount(sql, {
        channel: account.channel,
        name: account.name,
        rate: account.rate,
        sender,
      });
      record.accountIds.push(id);
      runners.push(new AccountRunner(context, databaseUrl, id, account, openLink));
    }
    await recordRelay(sql, record, "start");
    // Behind a pooler, LISTEN would stay on a server connection that other clients get next.
    if (!database.pooled) listen(sql, "outbox_due", wake);
    await sweeper.start();
    stopChores = startChores(context);
  } catch (error) {
    await stop();
    throw error;
  }
  const accounts = settings.accounts.map((account) => `${account.channel}/${account.name}`);
  log.info({ accounts, queue: settings.redisUrl ? "redis" : "postgres" }, "relay ready");
  return { stop, failed };
}
