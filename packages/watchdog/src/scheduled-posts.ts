import type { Check } from "@outbox/core";
import { auditSummary } from "@outbox/core/audit";
import { blockedDigest, brokenCheck, count, judge, summarise } from "@outbox/core/health";
import type { WatchdogSettings } from "@outbox/core/settings";
import { readBlocks, readFacts, readFigures, type Sql } from "@outbox/db";
import { readAudit } from "@outbox/db/ledger";
import { colors, consoleLink, fit, type Origin } from "./embed.ts";
import type { WatchdogState } from "./state.ts";

interface Report {
  title: string;
  /** The last are dropped if they do not fit. */
  lines: string[];
  color: number;
  page: string;
}

/** Gives nothing if there is nothing to say. `since` is when it was last asked. */
type Compose = (sql: Sql, since: number | undefined) => Promise<Report | undefined>;

type PostName = keyof WatchdogSettings["posts"];

const composers: Record<PostName, Compose> = {
  async digest(sql, since = Date.now() - 86_400_000) {
    const digest = blockedDigest(await readBlocks(sql, new Date(since), 20_000), since);
    return digest && { ...digest, title: `Digest: ${digest.title}`, color: colors.grey, page: "/approvals" };
  },

  async status(sql) {
    const status = judge(await readFacts(sql), await readFigures(sql));
    const findings = status.checks.filter((check) => check.status !== "ok" || check.advice);
    return {
      title: `Status: ${status.health.toUpperCase()}`,
      lines: [
        ...summarise(status).map(([label, text]) => `**${label}:** ${text}`),
        ...findings.map(({ title }) => `- ${title}`),
      ],
      color: { ok: colors.green, failing: colors.red, unknown: colors.amber }[status.health],
      page: "/",
    };
  },

  async audit(sql) {
    const audit = await readAudit(sql);
    const { findings } = audit;
    return {
      title: `Audit: ${count(findings.length, "finding")}`,
      // Only the first detail, so that every finding fits with its command.
      lines: [
        auditSummary(audit),
        ...findings.map(
          ({ title, details, next }) => `**${title}**\n${details[0]}${details.length > 1 ? ", and more" : ""}\n${next}`,
        ),
      ],
      color: findings.length > 0 ? colors.amber : colors.green,
      page: "/runs",
    };
  },
};

/**
 * Writes the posts whose time has come, and leaves them in the state for the announcer. Turns that were missed make
 * one post. Returns a check for each that could not be written; it is tried again on the next pass.
 */
export async function composeDuePosts(
  sql: Sql,
  state: WatchdogState,
  timetables: WatchdogSettings["posts"],
  origin: Origin,
): Promise<Check[]> {
  const broken: Check[] = [];
  for (const name of Object.keys(composers) as PostName[]) {
    const now = Date.now();
    const timetable = timetables[name];
    const post = state.posts[name] ?? { after: now };
    if (timetable) state.posts[name] = post;
    else delete state.posts[name];
    if (!timetable || post.waiting || now < timetable.next(post.after)) continue;
    try {
      const report = await composers[name](sql, post.composedAt);
      const description = report && fit([...consoleLink(origin, report.page), ...report.lines]);
      const waiting = description ? { title: report.title, description, color: report.color } : undefined;
      state.posts[name] = { after: now, composedAt: now, waiting };
    } catch (error) {
      // The database may just have gone, which the next pass will say.
      broken.push({ ...brokenCheck(`the ${name} post`, error), id: `broken:${name}-post`, holdMs: 5000 });
    }
  }
  return broken;
}
