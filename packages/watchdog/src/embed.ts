export interface Embed {
  title: string;
  description: string;
  color: number;
}

export interface Post {
  /** What a phone's notification shows. */
  headline: string;
  embeds: Embed[];
  /** Whether it is worth a mention. */
  urgent: boolean;
}

/** What every post says about where it comes from. */
export interface Origin {
  sandbox: boolean;
  publicUrl?: string;
}

/** Discord allows 256 characters a title, 4,096 a description, and 6,000 in all of a post's embeds. */
export const limits = { title: 250, description: 4000, total: 5900 };

export const colors = { red: 0xd83c3e, amber: 0xe8a317, grey: 0x80848e, green: 0x2d9d5b };

export function toPost(embeds: Embed[], urgent: boolean, { sandbox }: Origin): Post {
  const others = embeds.length > 1 ? ` (and ${embeds.length - 1} more)` : "";
  return { headline: `${sandbox ? "[sandbox] " : ""}${embeds[0]?.title}${others}`, embeds, urgent };
}

export function consoleLink({ publicUrl }: Origin, page: string): string[] {
  return publicUrl ? [`**Console:** ${publicUrl}${page}`] : [];
}

/** Drops whole lines: a cut inside one could open a quotation, and set its text free. */
export function fit(lines: string[], room: number = limits.description): string {
  let left = room - "\n… and 100000 more".length;
  const kept = lines.filter((line) => {
    if (line.length >= left) return false;
    left -= line.length + 1;
    return true;
  });
  return [...kept, ...(kept.length < lines.length ? [`… and ${lines.length - kept.length} more`] : [])].join("\n");
}
