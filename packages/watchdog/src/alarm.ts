import { formatDuration } from "@outbox/core";
import { count } from "@outbox/core/health";
import type { News, NewsKind } from "./news.ts";

export interface Embed {
  title: string;
  description: string;
  color: number;
}

export interface Alarm {
  /** What a phone's notification shows. */
  headline: string;
  embeds: Embed[];
  /** Whether it is worth a mention. */
  urgent: boolean;
  /** The news that fitted. */
  covers: News[];
}

/** Discord allows 10 embeds, 256 characters a title, 4,096 a description and 6,000 in all. */
const mostEmbeds = 6;
const titleLength = 200;
const descriptionLength = 4000;
const totalLength = 5900;
/** From this many of a kind, they share one embed. */
const crowd = 4;

const red = 0xd83c3e;
const styles: Record<NewsKind, { label: string; color: number; urgent: boolean }> = {
  opened: { label: "Alarm", color: red, urgent: true },
  grew: { label: "Alarm", color: red, urgent: true },
  reminder: { label: "Still open", color: 0xe8a317, urgent: true },
  passed: { label: "Came and went", color: 0x80848e, urgent: false },
  recovered: { label: "Recovered", color: 0x2d9d5b, urgent: false },
};

export function composeAlarm(news: News[], sandbox: boolean): Alarm {
  const groups = groupNews(news).slice(0, mostEmbeds);
  const room = Math.min(descriptionLength, Math.floor(totalLength / groups.length) - titleLength);
  const embeds = groups.map((group): Embed => {
    const [first] = group as [News];
    const { label, color } = styles[first.kind];
    const title = group.length === 1 ? first.incident.check.title : `${group.length} of the kind "${checkKind(first)}"`;
    const lines =
      group.length === 1 ? describe(first) : [...nextStep(first), ...group.map(({ incident }) => incident.check.title)];
    return { title: `${label}: ${title}`.slice(0, titleLength), description: fit(lines, room), color };
  });
  const covers = groups.flat();
  const others = embeds.length > 1 ? ` (and ${embeds.length - 1} more)` : "";
  return {
    headline: `${sandbox ? "[sandbox] " : ""}${embeds[0]?.title}${others}`,
    embeds,
    urgent: covers.some(({ kind }) => styles[kind].urgent),
    covers,
  };
}

function checkKind({ incident }: News): string {
  return incident.check.id.split(":")[0] as string;
}

/** Bad news first. */
function groupNews(news: News[]): News[][] {
  const groups = new Map<string, News[]>();
  for (const kind of Object.keys(styles)) {
    for (const item of news.filter((candidate) => candidate.kind === kind)) {
      const key = `${kind} ${checkKind(item)}`;
      groups.set(key, [...(groups.get(key) ?? []), item]);
    }
  }
  // Messages under review keep an embed per cause, since their ids and reasons are the point.
  const isCrowd = (group: News[]): boolean =>
    group.length >= crowd && !group.some(({ incident }) => incident.untold.length > 0);
  return [...groups.values()].flatMap((group) => (isCrowd(group) ? [group] : group.map((item) => [item])));
}

function describe(news: News): string[] {
  const { check, openedAt, clearedAt = openedAt, untold } = news.incident;
  if (news.kind === "recovered") return [`It is over, ${formatDuration(clearedAt - openedAt)} after it was noticed.`];
  const since = check.since ?? new Date(openedAt).toISOString();
  return [
    ...(news.kind === "grew" ? [`${count(untold.length, "is", "are")} new since the last alarm.`] : []),
    ...(check.expected ? [`**Expected:** ${check.expected}`] : []),
    ...(check.found ? [`**Found:** ${check.found}`] : []),
    `**Since:** ${since.slice(0, 19).replace("T", " ")} UTC`,
    ...nextStep(news),
    ...(check.details ?? []),
  ];
}

function nextStep({ incident }: News): string[] {
  return incident.check.next && incident.clearedAt === undefined ? [`**Next:** ${incident.check.next}`] : [];
}

/** Drops whole lines: a cut inside one could open a quotation, and set its text free. */
function fit(lines: string[], room: number): string {
  let left = room - "\n… and 100000 more".length;
  const kept = lines.filter((line) => {
    if (line.length >= left) return false;
    left -= line.length + 1;
    return true;
  });
  return [...kept, ...(kept.length < lines.length ? [`… and ${lines.length - kept.length} more`] : [])].join("\n");
}
