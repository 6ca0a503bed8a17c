import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { type Check, describeError, type Log, type Reason } from "@outbox/core";
import type { Lapse } from "@outbox/core/health";
import type { Embed } from "./embed.ts";

/** Times are the watchdog's own, in milliseconds: it has to work while the database's clock is out of reach. */
export interface Incident {
  /** Short enough to type from a phone. */
  id: string;
  /** As last seen failing. */
  check: Omit<Check, "members" | "sample">;
  openedAt: number;
  /** When Discord last confirmed a post about it. */
  announcedAt?: number;
  /** Its title in that post, by which readers will know its recovery. */
  toldTitle?: string;
  /** Its causes in that post, and the latest of those in any post. */
  toldCauses?: string[];
  everToldCauses?: string[];
  /** Members that a post has covered, and those that none has yet. */
  told: number[];
  untold: number[];
  /** How many members it has, and had at the last post. */
  total?: number;
  toldTotal?: number;
  /** Members from this time or before have been out of the sample's sight, and are not new if they come into it. */
  horizon?: number;
  /** When the first and the latest of the untold members were seen. */
  untoldSince?: number;
  grewAt?: number;
  clearedAt?: number;
  /** When its recovery was announced. It is then kept for a while, to notice flapping. */
  closedAt?: number;
  flaps: number;
  /** Rises with each further post about new members or a new cause, which voids an acknowledgement. */
  round: number;
  acknowledgedRound?: number;
}

/** The truth about what has been announced. Whatever has not waits here through restarts and outages. */
export interface WatchdogState {
  version: 1;
  id: string;
  /** The webhook's id, or `log`. */
  destination?: string;
  incidents: Record<string, Incident>;
  /** When the recent posts about new members were made. */
  memberPosts: number[];
  /** Discord has asked for silence until then. */
  rateLimitedUntil?: number;
  /** Why alarms reach nobody. */
  fault?: Reason;
  /** When the webhook was last known to work. */
  webhookSeenAt?: number;
  /** Why the latest outside ping failed. */
  pingProblem?: string;
  /** By check: when each that has yet to last long enough was first seen, and when each silence ends. */
  suspects: Record<string, number>;
  silences: Record<string, number>;
  /** The latest of each kind of lapse that has been taken in. */
  lapses: Record<string, Pick<Lapse, "at" | "total">>;
  /** When each was last seen to be away. */
  outages: { database?: number; api?: number };
  /** Each scheduled post's next turn is the first after `after`. */
  posts: Record<string, { after: number; composedAt?: number; waiting?: Embed }>;
}

export function emptyState(): WatchdogState {
  return {
    version: 1,
    id: randomUUID(),
    incidents: {},
    memberPosts: [],
    suspects: {},
    silences: {},
    lapses: {},
    outages: {},
    posts: {},
  };
}

export class StateFile {
  readonly #path: string;
  #saved = "";

  constructor(path: string) {
    this.#path = path;
  }

  /** An unreadable file costs repeated alarms, which is better than a watchdog that will not start. */
  async load(log: Log): Promise<WatchdogState> {
    try {
      const state = JSON.parse(await readFile(this.#path, "utf8")) as WatchdogState;
      if (state.version !== 1 || !state.incidents || !state.memberPosts) throw new Error("Its format is not known.");
      return { ...emptyState(), ...state };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") {
        log.warn({ path: this.#path, error: describeError(error) }, "cannot read the state file; starting afresh");
        await rename(this.#path, `${this.#path}.unreadable`).catch(() => {});
      }
      return emptyState();
    }
  }

  async save(state: WatchdogState): Promise<void> {
    const json = JSON.stringify(state);
    if (json === this.#saved) return;
    await mkdir(dirname(this.#path), { recursive: true, mode: 0o700 });
    await writeFile(`${this.#path}.new`, json, { mode: 0o600, flush: true });
    await rename(`${this.#path}.new`, this.#path);
    this.#saved = json;
  }
}
