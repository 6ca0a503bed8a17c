import { posix } from "node:path";
import { minimatch } from "minimatch";
import type { Decision } from "../ledger/types.ts";

const options = { dot: true, nocase: true, noext: true, nonegate: true, nocomment: true, platform: "linux" } as const;

/** Agents write these, and matching more wildcards than this can take the API seconds. */
export function isCheapGlob(glob: string): boolean {
  const parts = /\s/.test(glob) ? [glob] : glob.split("/");
  const alternatives = glob.match(/[{,]/g)?.length ?? 0;
  const isTame = alternatives <= 8 && !/\{[^}]*\.\./.test(glob) && (glob.match(/\*\*/g)?.length ?? 0) <= 3;
  return isTame && parts.every((part) => (part.match(/\*+/g)?.length ?? 0) <= 3);
}

/**
 * The decisions that forbid a path, an action, or an action on a path. Letter case is ignored. `cwd` is where a
 * relative path starts, for the globs that are absolute.
 */
export function forbidding(decisions: Decision[], target: string, cwd = "/"): Decision[] {
  const text = tidy(target);
  const words = text.split(" ").map((word) => word.replace(/^["'`]|["'`,;]$/g, ""));
  const paths = [...new Set([text, ...words.filter((word) => /[/.]/.test(word))])];
  const isForbidden = (glob: string): boolean =>
    matchesAction(text, glob) || paths.some((path) => matchesPath(path, glob, cwd));
  return decisions.filter(({ forbids }) => forbids.map(tidy).some(isForbidden));
}

function tidy(text: string): string {
  return text.normalize("NFC").trim().replace(/\s+/g, " ");
}

/** The action itself, or with more words after it. Here a slash is a character like any other. */
function matchesAction(text: string, glob: string): boolean {
  const flat = (words: string): string => words.replaceAll("/", "\u2215");
  if (glob.includes("/") && !glob.includes(" ")) return false;
  return [glob, `${glob} *`].some((own) =>
    [text, `${text} `].some((words) => minimatch(flat(words), flat(own), options)),
  );
}

/** As in .gitignore, a folder covers all that is in it. A relative glob matches at any depth. */
function matchesPath(path: string, glob: string, cwd: string): boolean {
  const isAbsolute = glob.startsWith("/");
  const full = posix.resolve(isAbsolute ? cwd : "/", path);
  const base = posix.normalize(glob).replace(/^(?:~|\.\.)\/|(?:\/\*\*)?\/?$/g, "");
  // A name such as app/[id] means itself too.
  return [base, base.replace(/[[\]]/g, "\\$&")].some((own) =>
    minimatch(`${full}/_`, `${isAbsolute ? "" : "/**/"}${own}/**`, options),
  );
}
