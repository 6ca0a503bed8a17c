import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { Environment } from "@outbox/core";
import { runChecks } from "@outbox/core/health";
import { readWatchdogSettings } from "@outbox/core/settings";
import * as db from "@outbox/db";
import { startDiscord } from "@outbox/sandbox";
import { expect, onTestFinished, vi } from "vitest";
import { silentLog } from "../../../test/support/database.ts";
import { apiWithMonitors } from "../../../test/support/monitors.ts";
import { scratchFolder } from "../../../test/support/processes.ts";
import { postText, standIn } from "../../../test/support/stack.ts";
import { Watch } from "../src/watch.ts";

export const minute = 60_000;
export const hour = 60 * minute;

/**
 * A healthy outbox with a real API, database and webhook, and a watchdog whose passes the test makes itself.
 * The watchdog's clock stands still between them, at 12:00 UTC to begin with. The database keeps its own.
 */
export async function watched(variables = {}, apiOptions = {}) {
  const outbox = await apiWithMonitors(apiOptions);
  const { sql, request, operator } = outbox;
  const discord = await standIn(startDiscord());
  const accountIds = (await sql`select id from outbox.accounts`).map(({ id }) => id);
  await db.recordRelay(sql, { id: randomUUID(), name: "relay", accountIds, periodMs: hour }, "beat");
  const options = { databaseUrl: await outbox.login("watchdog"), sandbox: false, log: silentLog };
  const statePath = join(scratchFolder(), "watchdog.json");
  const given = { DISCORD_WEBHOOK_URL: discord.url, WATCHDOG_INTERVAL: "1h", WATCHDOG_TZ: "UTC", ...variables };

  const noon = new Date().setUTCHours(12, 0, 0, 0);
  vi.useFakeTimers({ toFake: ["Date"], now: noon });
  onTestFinished(() => vi.useRealTimers());
  let watch;
  const restart = async (changes = {}) => {
    await watch?.close();
    watch = await Watch.open(readWatchdogSettings(new Environment({ ...given, ...changes })), options, statePath);
    return watch;
  };
  await restart();
  onTestFinished(() => watch.close());

  let read = 0;
  return {
    ...outbox,
    discord,
    restart,
    watch: () => watch,

    /** Lets this much time go by, makes passes for two seconds, and gives the texts of the new posts. */
    async after(ms = 0) {
      for (const step of [ms, 2000]) {
        vi.setSystemTime(Date.now() + step);
        await watch.pass();
      }
      const posts = discord.received.all.slice(read).map(postText);
      read += posts.length;
      return posts;
    },

    status: async () => (await request(operator, "GET", "/v1/status")).body,
    incidents: async (query = "") => (await request(operator, "GET", `/v1/incidents${query}`)).body.incidents,
    act: (id, action, body = undefined) => request(operator, "POST", `/v1/incidents/${id}/${action}`, body),

    /** Makes messages, and moves them as the relay or a guard would. Gives their ids. */
    async messages(count, state, code, message = "As the test says.", fields = {}) {
      const ids = (await outbox.submit(Array(count).fill(fields))).map(({ id }) => id);
      await sql.begin(async (tx) => {
        await tx`set local search_path = outbox_routines, outbox`;
        await tx`select move(${ids}::uuid[], '{queued}', ${state}, reason(${code}, ${message}), 'test', ${state})`;
      });
      return ids;
    },

    /** Waits until the API has beaten since the monitors' deadlines. */
    apiHasListened: () =>
      expect
        .poll(async () =>
          runChecks(await db.readFacts(sql)).some(({ id, quiet }) => id.startsWith("monitor:") && quiet),
        )
        .toBe(false),
  };
}
