import { flapWindowMs, isSilenced } from "./incidents.ts";
import type { Incident, WatchdogState } from "./state.ts";

/** `grew` has new members, and `changed` a new cause. `passed` came and went before it could be announced. */
export type NewsKind = "opened" | "grew" | "changed" | "reminder" | "recovered" | "passed";

export interface News {
  kind: NewsKind;
  incident: Incident;
  dueAt: number;
}

/** A burst is gathered into one post: until it pauses, but never for long. */
const lullMs = 400;
const longestGatheringMs = 1200;

/** The gap before each further post about new members. A flood makes five posts in its first minute, then ever fewer. */
const gapsMs = [0, 3000, 10_000, 20_000, 40_000, 80_000, 160_000, 300_000];
const gapMemoryMs = 1_800_000;
/** A new cause is worth hearing about sooner than more of an old one. */
const longestGapForNewCauseMs = 5000;
/** However many causes a flood has. */
const mostPostsInAMinute = 4;
const mostCausesRemembered = 50;

function gapAfter(posts: number): number {
  return gapsMs[Math.min(posts, gapsMs.length - 1)] ?? 0;
}

/** What is still to be said about each incident, and when. */
export function upcomingNews(state: WatchdogState, remindMs: number, now: number): News[] {
  const recent = state.memberPosts.filter((at) => now - at < gapMemoryMs);
  const gap = gapAfter(recent.length);
  const lastPost = recent.at(-1) ?? 0;
  const roomAt = (recent.at(-mostPostsInAMinute) ?? 0) + 60_000;

  return Object.values(state.incidents).flatMap((incident): News[] => {
    const { announcedAt, clearedAt, untoldSince, grewAt = now, flaps } = incident;
    if (incident.closedAt !== undefined) return [];
    const silenced = isSilenced(state, incident, now);
    const { check, toldCauses = [], everToldCauses = [] } = incident;
    const untoldCauses = (check.causes ?? []).filter((cause) => !toldCauses.includes(cause));
    const isNovel = untoldCauses.some((cause) => !everToldCauses.includes(cause));
    if (clearedAt !== undefined) {
      if (announcedAt === undefined || (untoldSince !== undefined && !silenced))
        return [{ kind: "passed", incident, dueAt: clearedAt }];
      // The more it has flapped, the longer it must stay clear. A relapse meanwhile is the same incident.
      const dueAt = clearedAt + (flaps > 0 ? Math.min(30_000 * 2 ** flaps, flapWindowMs) : 0);
      return [{ kind: isNovel && !silenced ? "passed" : "recovered", incident, dueAt }];
    }
    if (silenced) return [];
    if (untoldSince !== undefined) {
      const gathered = Math.min(grewAt + lullMs, untoldSince + longestGatheringMs);
      const wait = announcedAt === undefined ? Math.min(gap, longestGapForNewCauseMs) : gap;
      return [
        {
          kind: announcedAt === undefined ? "opened" : "grew",
          incident,
          dueAt: Math.max(gathered, lastPost + wait, roomAt),
        },
      ];
    }
    if (announcedAt === undefined) return [{ kind: "opened", incident, dueAt: incident.openedAt }];
    if (untoldCauses.length > 0) {
      // To go back and forth between causes is flapping too.
      const wait = isNovel ? gapAfter(incident.round) : flapWindowMs;
      return [{ kind: "changed", incident, dueAt: announcedAt + wait }];
    }
    if (incident.acknowledgedRound === incident.round) return [];
    return [{ kind: "reminder", incident, dueAt: announcedAt + remindMs }];
  });
}

/** What goes in the next post. New members ride along with anything else that is due. */
export function dueNews(upcoming: News[], now: number): News[] {
  if (!upcoming.some(({ dueAt }) => dueAt <= now)) return [];
  return upcoming.filter(({ dueAt, incident }) => dueAt <= now || incident.untoldSince !== undefined);
}

export function markAnnounced(state: WatchdogState, announced: News[], now: number): void {
  if (announced.some(({ incident }) => incident.untoldSince !== undefined)) {
    state.memberPosts = [...state.memberPosts.slice(-gapsMs.length), now];
  }
  for (const { kind, incident } of announced) {
    if (kind === "grew" || kind === "changed") incident.round += 1;
    const over = incident.clearedAt !== undefined;
    incident.announcedAt = now;
    incident.toldTitle = incident.check.title;
    incident.toldCauses = incident.check.causes ?? [];
    const everTold = new Set([...(incident.everToldCauses ?? []), ...incident.toldCauses]);
    incident.everToldCauses = [...everTold].slice(-mostCausesRemembered);
    incident.told = over ? [] : [...incident.told, ...incident.untold];
    incident.untold = [];
    incident.toldTotal = incident.total;
    incident.untoldSince = undefined;
    if (over) incident.closedAt = now;
  }
}

/** A new channel has heard none of it. */
export function redirect(state: WatchdogState, destination: string): void {
  if (state.destination === destination) return;
  state.destination = destination;
  state.rateLimitedUntil = undefined;
  state.fault = undefined;
  for (const incident of Object.values(state.incidents)) incident.announcedAt = undefined;
}
