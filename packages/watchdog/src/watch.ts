import { hostname } from "node:os";
import { dirname } from "node:path";
import { type Check, describeError, type ServiceOptions } from "@outbox/core";
import type { WatchdogSettings } from "@outbox/core/settings";
import { connect, foldStateChanges, recordWatchdog, type Sql } from "@outbox/db";
import { copyIncidents, type IncidentCopy } from "@outbox/db/incidents";
import { Announcer } from "./announcer.ts";
import { Discord } from "./discord.ts";
import { applyMutes, observe } from "./incidents.ts";
import { inspect, muteSymptoms } from "./inspector.ts";
import { knock } from "./knock.ts";
import { takeInLapses } from "./lapses.ts";
import { lockFolder, type Unlock } from "./lock.ts";
import { redirect } from "./news.ts";
import { outsidePingCheck, stateFileCheck } from "./own-checks.ts";
import { composeDuePosts } from "./scheduled-posts.ts";
import { StateFile, type WatchdogState } from "./state.ts";

/** The steps of a watchdog's work. When to take them is up to its caller. */
export class Watch {
  readonly sql: Sql;
  readonly state: WatchdogState;
  readonly announcer: Announcer;
  readonly #settings: WatchdogSettings;
  readonly #options: ServiceOptions;
  readonly #file: StateFile;
  readonly #unlock: Unlock;
  readonly #discord?: Discord;
  #saveProblem?: Check;
  #apiProblem?: string;
  #copied?: string;

  static async open(settings: WatchdogSettings, options: ServiceOptions, statePath: string): Promise<Watch> {
    const { webhook, mention } = settings;
    const unlock = await lockFolder(dirname(statePath), options.log);
    const file = new StateFile(statePath);
    const state = await file.load(options.log);
    redirect(state, webhook?.id ?? "log");
    return new Watch(settings, options, file, unlock, state, webhook && (await Discord.open(webhook, mention)));
  }

  private constructor(
    settings: WatchdogSettings,
    options: ServiceOptions,
    file: StateFile,
    unlock: Unlock,
    state: WatchdogState,
    discord: Discord | undefined,
  ) {
    this.sql = connect(options.databaseUrl, { name: "watchdog", deadlineMs: 5000 });
    this.state = state;
    this.announcer = new Announcer(state, { ...settings, ...options, discord });
    this.#settings = settings;
    this.#options = options;
    this.#file = file;
    this.#unlock = unlock;
    this.#discord = discord;
    if (typeof settings.outsidePing !== "object") state.pingProblem = undefined;
  }

  /** Checks everything, makes at most one post, and beats. */
  async pass(): Promise<void> {
    const { sql, state } = this;
    const { sandbox } = this.#options;
    const { posts, publicUrl } = this.#settings;
    const { checks, facts } = await inspect(sql, sandbox, this.#apiProblem);
    if (facts) checks.push(...(await composeDuePosts(sql, state, posts, { sandbox, publicUrl })));
    if (this.#saveProblem) checks.push(this.#saveProblem);
    if (state.pingProblem) checks.push(outsidePingCheck(state.pingProblem));

    const now = Date.now();
    if (facts) checks.push(...takeInLapses(state, facts, checks));
    if (facts?.mutes) applyMutes(state, facts, now);
    observe(state, muteSymptoms(state, checks, now), facts !== undefined, now);
    // Before and after: a crash in between repeats an alarm, and never loses one.
    await this.save();
    // First, so that whoever reads an alarm finds its incident.
    const writable = facts !== undefined && (await this.#write("copy its incidents", () => this.#copyIncidents()));
    await this.announcer.announce();
    await this.save();
    if (!facts) return;
    await this.#write("beat", () => this.#beat());
    if (writable) await this.#write("copy its incidents", () => this.#copyIncidents());
    await this.#write("fold the counts", () => foldStateChanges(sql));
  }

  /** The next pass takes in the result. */
  async knockOnApi(): Promise<void> {
    const { apiUrl } = this.#settings;
    if (apiUrl) this.#apiProblem = await knock(`${apiUrl}/healthz`);
  }

  /** Withheld while alarms cannot be delivered, so that the switch outside raises that alarm. */
  async pingOutside(): Promise<void> {
    const { outsidePing } = this.#settings;
    if (typeof outsidePing !== "object" || !this.announcer.isHeard) return;
    const problem = await knock(outsidePing.reveal()).then((text) => text && outsidePing.scrub(text));
    if (problem && !this.state.pingProblem) this.#options.log.warn({ error: problem }, "the outside ping failed");
    this.state.pingProblem = problem;
  }

  async save(): Promise<void> {
    this.#saveProblem = await this.#file.save(this.state).then(() => undefined, stateFileCheck);
  }

  async close(): Promise<void> {
    this.#discord?.close();
    await this.sql.end({ timeout: 0 });
    await this.#unlock();
  }

  #beat(): Promise<void> {
    const { intervalMs, outsidePing = "unset" } = this.#settings;
    return recordWatchdog(this.sql, {
      id: this.state.id,
      name: hostname(),
      periodMs: Math.max(intervalMs, 2000),
      fault: this.announcer.fault,
      outsidePing: typeof outsidePing === "object" ? "set" : outsidePing,
    });
  }

  async #copyIncidents(): Promise<void> {
    const date = (time?: number): Date | undefined => (time === undefined ? undefined : new Date(time));
    const copies = Object.values(this.state.incidents).map(
      ({ id, check, openedAt, announcedAt, clearedAt, round }): IncidentCopy => ({
        id,
        finding: check,
        openedAt: new Date(openedAt),
        announcedAt: date(announcedAt),
        resolvedAt: date(clearedAt),
        round,
      }),
    );
    const json = JSON.stringify(copies);
    if (json === this.#copied) return;
    await copyIncidents(this.sql, this.state.id, copies);
    this.#copied = json;
  }

  /** No alarm depends on a write to the database. Returns whether it worked. */
  async #write(what: string, write: () => Promise<void>): Promise<boolean> {
    try {
      await write();
      return true;
    } catch (error) {
      this.#options.log.warn({ error: describeError(error) }, `the watchdog cannot ${what}`);
      return false;
    }
  }
}
