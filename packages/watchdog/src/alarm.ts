import { formatDuration } from "@outbox/core";
import { code, count, utc } from "@outbox/core/health";
import { colors, consoleLink, type Embed, fit, limits, type Origin, type Post, toPost } from "./embed.ts";
import type { News, NewsKind } from "./news.ts";

export interface Alarm extends Post {
  /** The news that fitted. */
  covers: News[];
}

/** Few enough to leave each room for an id and a provider's reason. */
const mostEmbeds = 5;
/** From this many of a kind, they share one embed. */
const crowd = 4;
const crowdNames: Record<string, string> = {
  monitor: "monitors late or failing",
  account: "accounts not sending",
  stalled: "queues stalled",
  blocks: "agents often blocked",
  pause: "pauses left in place",
  broken: "checks broken",
  task: "tasks failing",
  lapse: "jobs that went wrong between checks",
  probe: "probes failing",
  idle: "tasks with no output",
  question: "questions from agents",
  loop: "loops fighting themselves",
};
/** An acknowledgement has to pass through these. */
const beyondReach = ["database", "api"];

const styles: Record<NewsKind, { label: string; color: number; urgent: boolean }> = {
  opened: { label: "Alarm", color: colors.red, urgent: true },
  grew: { label: "Alarm", color: colors.red, urgent: true },
  changed: { label: "Alarm", color: colors.red, urgent: true },
  reminder: { label: "Still open", color: colors.amber, urgent: true },
  passed: { label: "Came and went", color: colors.grey, urgent: false },
  recovered: { label: "Recovered", color: colors.green, urgent: false },
};

export function composeAlarm(news: News[], origin: Origin): Alarm {
  const groups = groupNews(news).slice(0, mostEmbeds);
  let left = limits.total;
  const embeds = groups.map((group, index): Embed => {
    const [first] = group as [News];
    const { label, color } = styles[first.kind];
    const kind = checkKind(first);
    const subject =
      group.length === 1
        ? titleOf(first)
        : `${group.length.toLocaleString("en")} ${crowdNames[kind] ?? `incidents of the kind ${code(kind)}`}`;
    const title = `${label}: ${subject}`.slice(0, limits.title);
    const room = Math.min(limits.description, Math.floor(left / (groups.length - index)) - title.length);
    const description = fit(group.length === 1 ? describe(first, origin) : describeCrowd(group, origin), room);
    left -= title.length + description.length;
    return { title, description, color };
  });
  const covers = groups.flat();
  const urgent = covers.some(({ kind }) => styles[kind].urgent);
  return { ...toPost(embeds, urgent, origin), covers };
}

function titleOf({ kind, incident }: News): string {
  return (kind === "recovered" && incident.toldTitle) || incident.check.title;
}

function checkKind({ incident }: News): string {
  return incident.check.id.split(":")[0] as string;
}

/** Bad news first, and within that what has waited longest, so that nothing is always left for the next post. */
function groupNews(news: News[]): News[][] {
  const groups = new Map<string, News[]>();
  const inTurn = news.toSorted((a, b) => (a.incident.announcedAt ?? 0) - (b.incident.announcedAt ?? 0));
  for (const kind of Object.keys(styles)) {
    for (const item of inTurn.filter((candidate) => candidate.kind === kind)) {
      // Messages under review keep an embed per cause, since their ids and reasons are the point.
      const key = `${kind} ${item.incident.untold.length > 0 ? item.incident.id : checkKind(item)}`;
      const group = groups.get(key) ?? [];
      groups.set(key, group);
      group.push(item);
    }
  }
  return [...groups.values()].flatMap((group) => (group.length >= crowd ? [group] : group.map((item) => [item])));
}

function describe(news: News, origin: Origin): string[] {
  const { id, check, openedAt, clearedAt, untold, total = 0, toldTotal = 0 } = news.incident;
  if (news.kind === "recovered") {
    return [`It is over, ${formatDuration(Math.max(0, (clearedAt ?? 0) - openedAt))} after it was noticed.`];
  }
  const canAcknowledge = clearedAt === undefined && !beyondReach.includes(check.id);
  return [
    ...(news.kind === "grew"
      ? [`${count(Math.max(untold.length, total - toldTotal), "is", "are")} new since the last alarm.`]
      : []),
    ...(news.kind === "changed" ? ["This has changed since the last alarm."] : []),
    ...finding(news),
    ...consoleLink(origin, check.page ?? "/incidents"),
    ...(canAcknowledge ? [`**To stop reminders:** ${code(`outbox incident ack ${id}`)}`] : []),
    ...(check.details ?? []),
  ];
}

function describeCrowd(group: News[], origin: Origin): string[] {
  const [first] = group as [News];
  const titles = group.map(titleOf);
  if (first.kind === "recovered") return ["These are over:", ...titles];
  return [
    `The first: ${titles[0]}`,
    ...finding(first),
    ...consoleLink(origin, "/incidents"),
    `**The others**, also in ${code("outbox incident list")}:`,
    ...titles.slice(1),
  ];
}

function finding({ incident: { check, openedAt, clearedAt } }: News): string[] {
  return [
    ...(check.expected ? [`**Expected:** ${check.expected}`] : []),
    ...(check.found ? [`**Found:** ${check.found}`] : []),
    `**Since:** ${utc(check.since ?? openedAt)}`,
    ...(check.next && clearedAt === undefined ? [`**Next:** ${check.next}`] : []),
  ];
}
