// Claimed files are checked here, on the agent's machine: the API may be on another.
import type { ClaimedFile } from "@outbox/core";
import { claimedFiles } from "@outbox/core/ledger";

// A bundler for the browser would hoist imports of these, even from a module that is never loaded there.
const { opendir, readFile, stat } = process.getBuiltinModule("node:fs/promises");
const { resolve } = process.getBuiltinModule("node:path");
const os = process.getBuiltinModule("node:os");

export const hostname: () => string = os.hostname;

export function checkOutputs(outputs: string[]): Promise<ClaimedFile[]> {
  return checkFiles(claimedFiles(outputs).map((path) => resolve(path.replace(/^~(?=\/)/, os.homedir))));
}

/** A file that this user may not look at is left out: nothing is known of it. */
export async function checkFiles(paths: string[]): Promise<ClaimedFile[]> {
  const checked = paths.map(async (path): Promise<ClaimedFile[]> => {
    try {
      return [{ path, state: (await isEmpty(path)) ? "empty" : "present" }];
    } catch (error) {
      const isMissing = ["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");
      return isMissing ? [{ path, state: "missing" }] : [];
    }
  });
  return (await Promise.all(checked)).flat();
}

/** `echo "$nothing" > file` leaves a line break, which is no more than nothing. */
async function isEmpty(path: string): Promise<boolean> {
  const found = await stat(path);
  if (found.isFile()) return found.size <= 64 && (await readFile(path, "utf8")).trim() === "";
  if (!found.isDirectory()) return false;
  for await (const _entry of await opendir(path)) return false;
  return true;
}
