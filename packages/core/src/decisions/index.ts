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
 * relative path starts.
 */
export function forbidding(decisions: Decision[], target: string, cwd = "/"): Decision[] {
  const text = tidy(target);
  const commands = text.split(/ ?(?:&&|\|\|?|; ) ?/).map((command) => command.replace(/^sudo /i, ""));
  const actions = [...new Set([text, ...commands, ...commands.map(unpunctuated)])];
  const paths = [...new Set([text, ...commands.flatMap(pathsIn)])];
  const isForbidden = (glob: string): boolean =>
    actions.some((action) => matchesAction(action, glob)) || paths.some((path) => matchesPath(path, glob, cwd));
  return decisions.filter(({ forbids }) => forbids.map(tidy).some(isForbidden));
}

/** The words that look like paths, and what is acted on, as in "mkdir legacy" or "write My Notes/a.txt". */
function pathsIn(command: string): string[] {
  const text = command.replaceAll("file://", "").replace(/\\(?=\S)/g, "/");
  const words = text.split(" ").map((word) => unpunctuated(word.replace(/^-[\w-]+=|^\d?[<>]+|^[("'`]+/, "")));
  const quoted = [...text.matchAll(/(["'`])(.+?)\1/g)].map((match) => match[2] as string);
  const spaced = [words.slice(1).join(" "), ...quoted];
  return [...[...words, ...spaced].filter(looksLikePath), ...words.slice(-1)].filter(Boolean);
}

function looksLikePath(word: string): boolean {
  return /[/.]/.test(word);
}

/** Without a line number, or what closes a quotation or a sentence. */
function unpunctuated(text: string): string {
  return text.replace(/(?<=[^./])(?::\d+){0,2}[)"'`,;.!?:]{0,4}$/, "").replace(/\/[)"'`,;]+$/, "/");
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
  // A bare word may name an action, so it does not forbid all that is done in a folder of that name.
  const isLocated = isAbsolute || (glob.includes("/") && looksLikePath(path));
  const full = posix.resolve(isLocated ? cwd : "/", path);
  const base = posix.normalize(glob).replace(/^(?:~|\.\.)\/|(?:\/\*\*)?\/?$/g, "");
  // A name such as app/[id] means itself too.
  return [base, base.replace(/[[\]]/g, "\\$&")].some((own) =>
    minimatch(`${full}/_`, `${isAbsolute ? "" : "/**/"}${own}/**`, options),
  );
}
