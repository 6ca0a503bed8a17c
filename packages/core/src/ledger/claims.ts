// What a receipt's free text claims to exist. A false alarm costs trust, so what may be something else is left alone.
import { isNothing } from "./verdict.ts";

const mostClaims = 100;

const disclaimer =
  /(?<![\w/.-]|\b(?:of|on|about) )(?:not(?! empty)|no|never|\w+n't|unable|failed|skipped|deleted|removed|pruned|blocked|held|cancelled|will|would)(?![\w/-]|\.\w)/i;
/** A disclaimer here is about something else: "(3 skipped)", "with no errors". */
const aside = /(?<!\+\d+) \((?:\d|no |[a-z]+s )[^()]*\)| (?:with|and) no \w+/gi;
const commonExtension =
  /[\p{L}\p{N}_]\.(?:txt|md|csv|tsv|jsonl?|ya?ml|toml|xml|html?|pdf|log|sql|dump|bak|zip|gz|tgz|tar|zst|xlsx?|docx?|pptx?|png|jpe?g|svg|mp[34]|parquet|sqlite|db|out)$/iu;
/** Only on its own: in a sentence it may be Node.js, or a file in any folder. */
const sourceFile = /^(?!\w+\.js$)[\w.-]+\.(?:py|sh|[cm]?js|[jt]sx|ts|rb|go|rs|css|conf|ini|ipynb)$/;
const extension = /[^/.]\.[a-z][a-z0-9]{0,7}$/i;
const rooted = /^(?:~|\.{1,2})?\/[^/\s]/;
const uuid = /(?<![\w/-])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}(?![\w@-]|\.\w)/gi;
const aboutMessage = /\b(?:messages?|msg|e-?mails?|mails?|sms|texts?|outbox)(?:[ _-]?ids?)?\b/i;
const saysSent = /\b(?:sent|e-?mailed|mailed|texted|notified|replied|(?:e-?mail|mail|sms|text|message)s? to)\b/i;
const recipient =
  /(?<![\w.+-])[\w.+-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)+|\+\d{8,15}\b|\+\d{1,3}(?:[ -]\(?\d{2,4}\)?){2,4}(?![\d-])/gi;

/** Each sentence, up to the first clause that takes its claim back, as in "wrote a.log, deleted b.log". */
function clauses(lines: string[]): string[] {
  return lines
    .filter((line) => !isNothing(line))
    .flatMap((line) => line.split(/;\s|\.\s+(?=[A-Z])/))
    .map((sentence) => {
      const parts = sentence.replace(aside, "").split(", ");
      const end = parts.findIndex((part) => disclaimer.test(part));
      return parts.slice(0, end < 0 ? undefined : end).join(", ");
    });
}

/** The paths among the outputs, as written. */
export function claimedFiles(outputs: string[]): string[] {
  const paths = clauses(outputs).flatMap((clause) => {
    const text = clause
      .replace(/\[[^[\]]*\]\(([^()]*)\)/g, "$1")
      .replace(/\bfile:\/\//g, "")
      .replace(/\b(?:GET|POST|PUT|PATCH|DELETE|endpoint|route|page) \S+/g, "")
      .replace(/(?<!\S)\/\S* (?:endpoint|route|page)\b/g, "")
      .replace(/\b(?:renamed|moved) \S+ (?:to|->|→) /gi, "")
      .replace(/[^\s/]+ to \w+:\/\/\S+/g, "")
      .replace(/(?<!\S)([\w.-]+\.\w+) (?:to|in|into|under) (~?\/[\w/-]+|[\w./-]+\/)(?=\.?$|[\s,])/g, "$2/$1")
      .replace(/(?:->|→)/g, " ")
      .trim();
    const alone = text.replace(/\s+\([^()]*\)$/, "");
    if (sourceFile.test(alone)) return [alone];
    // One path that has spaces in it.
    if (rooted.test(alone) && extension.test(alone) && !/\.\w+[ ,]|[ ,][~.]*\//.test(alone))
      return [alone].filter(isPath);
    const words = [...text.matchAll(/"([^"]+)"|`([^`]+)`|(?<!\w)'([^']+)'|[^\s,"`]+/g)];
    return words
      .map(([word, ...quoted]) => quoted.find(Boolean) ?? word.replace(/^(?:\*\*|[(<])+|(?:\*\*|[)>.:!])+$/g, ""))
      .map((word) => word.replace(/(\.[a-z]+):\d+$/i, "$1"))
      .filter(isPath);
  });
  return [...new Set(paths)].slice(0, mostClaims);
}

function isPath(word: string): boolean {
  // A glob or a variable.
  if (/[*?$<>{}]/.test(word)) return false;
  if (rooted.test(word)) return true;
  // A URL, an address, another host's file or a setting, but not a time of day or a folder such as day=1.
  if (/^[^/]*[@=]|(?<!\d\d):|:(?!\d\d)|:\d+\//.test(word)) return false;
  const isOnTheWeb = /^[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}\//i.test(word);
  return (
    !isOnTheWeb &&
    (commonExtension.test(word) ||
      (word.includes("/") && extension.test(word)) ||
      /^[\w-]+(?:\/[\w.-]+)*\w\w\/$/.test(word))
  );
}

/** The messages that a receipt claims: by id, or failing that by the recipient that it says was written to. */
export function claimedMessages(outputs: string[], evidence: string[]): string[] {
  const ids = (clause: string): string[] =>
    [...clause.matchAll(uuid)]
      .filter(({ 0: id, index }) => {
        const before = clause.slice(0, index);
        if (/\b(?:run|order|job|ticket|request|user)(?: id)?\W*$/i.test(before)) return false;
        return aboutMessage.test(before) || saysSent.test(before) || (outputs.includes(id) && id[14] === "7");
      })
      .map(([id]) => id);
  const recipients = (clause: string): string[] => {
    const verb = saysSent.exec(clause);
    if (!verb || ids(clause).length > 0) return [];
    return (
      clause
        .slice(verb.index)
        .replace(/\b(?:from|as|about|for|message-id):? \S*@\S+/gi, "")
        .match(recipient)
        ?.map((claim) => (claim.includes("@") ? claim : claim.replace(/[^+\d]/g, ""))) ?? []
    );
  };
  const claims = [...clauses([...outputs, ...evidence]).flatMap(ids), ...clauses(outputs).flatMap(recipients)];
  return [...new Set(claims.map((claim) => claim.toLowerCase()))].slice(0, mostClaims);
}
