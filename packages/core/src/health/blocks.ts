import type { Check } from "../check.ts";
import { explain } from "../reasons.ts";
import type { Blocks, Facts } from "./facts.ts";
import { code, count, utc } from "./wording.ts";

type Group = Blocks["groups"][number];

/** Fewer blocks in an hour are the guards doing their job, and wait for the digest. */
const tooOften = 5;
/** The causes that lie with the agent, rather than with a recipient or an operator. */
const ownDoing = ["rate_gate", "daily_limit", "recipient_not_allowed"];

export function blockChecks({ blocks }: Facts): Check[] {
  const relevant = blocks.groups.filter((group) => ownDoing.includes(group.code));
  return [...new Set(relevant.map(({ agent }) => agent))].flatMap((agent): Check[] => {
    const groups = relevant.filter((group) => group.agent === agent);
    const [worst] = groups as [Group];
    const tries = sum(groups, "tries");
    if (tries < tooOften) return [];
    const what = worst.code === "daily_limit" ? "its daily limit" : "the gate";
    return [
      {
        id: `blocks:${agent}`,
        status: "failing",
        title: `Agent ${code(agent)} keeps hitting ${what}`,
        expected: `Fewer than ${tooOften} blocks in an hour.`,
        found: `Blocked ${blocks.clipped ? "at least " : ""}${count(tries, "time")} in the last hour. It may be looping.`,
        since: groups.map(({ since }) => since).sort()[0],
        details: groups.map(describe),
        next: `${explain(worst.code).fix} To see them: ${code(`outbox list --state blocked --agent ${agent}`)}`,
        page: `/messages/${worst.latestId}`,
      },
    ];
  });
}

/** Undefined if nothing was blocked. */
export function blockedDigest(
  { clipped, groups }: Blocks,
  since: number,
): { title: string; lines: string[] } | undefined {
  if (groups.length === 0) return undefined;
  return {
    title: `${clipped ? "At least " : ""}${count(sum(groups, "drafts"), "draft")} blocked since ${utc(since)}`,
    lines: [
      `**Next:** ${code("outbox list --state blocked")}, then ${code("outbox approve ID")} or ${code("outbox discard ID")}`,
      ...groups.map((group) => `${code(group.agent)}: ${describe(group)}`),
    ],
  };
}

function describe({ code: cause, drafts, tries, latestId }: Group): string {
  const repeats = tries > drafts ? ` in ${count(tries, "try", "tries")}` : "";
  return `${count(drafts, "draft")}${repeats}, as ${explain(cause).summary}. Latest: ${code(latestId)}`;
}

function sum(groups: Group[], field: "tries" | "drafts"): number {
  return groups.reduce((total, group) => total + group[field], 0);
}
