import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The small private files in OUTBOX_HOME. */
interface HomeFiles {
  /** Where `up` last served the API. */
  up: { pid: number; url: string };
  /** What `up` derives its services' database logins from. */
  logins: { label: string; seed: string };
  /** Only the sandbox keeps tokens, so that its commands work as pasted. */
  tokens: { agent: string; operator: string };
}

export function makeHome(home: string): void {
  mkdirSync(home, { recursive: true, mode: 0o700 });
}

export function readHomeFile<Name extends keyof HomeFiles>(home: string, name: Name): HomeFiles[Name] | undefined {
  try {
    return JSON.parse(readFileSync(join(home, `${name}.json`), "utf8"));
  } catch (error) {
    // Another user's home is closed to us, which for a client is the same as having none.
    if (["ENOENT", "EACCES"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}

export function writeHomeFile<Name extends keyof HomeFiles>(
  home: string,
  name: Name,
  content: HomeFiles[Name],
): HomeFiles[Name] {
  makeHome(home);
  const path = join(home, `${name}.json`);
  writeFileSync(`${path}.new`, JSON.stringify(content), { mode: 0o600, flush: true });
  renameSync(`${path}.new`, path);
  return content;
}
