import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "./run.mjs";

export const repository = fileURLToPath(new URL("../..", import.meta.url));

export function installDependencies() {
  if (matchesLockfile()) return;
  console.error("Installing the npm packages with npm ci.");
  // The build tools are dev dependencies, which NODE_ENV=production would leave out.
  run(["npm", "ci", "--include=dev", "--no-audit", "--no-fund"], { cwd: repository });
}

/** Compares contents rather than dates, since switching branches touches the lockfile without changing it. */
function matchesLockfile() {
  // npm writes this record last, so an interrupted install has none.
  const record = join(repository, "node_modules", ".package-lock.json");
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn(join(repository, "package-lock.json")))
    .filter(([path]) => path.includes("node_modules/"))
    .every(([path, wanted]) => (installed[path] ? installed[path].version === wanted.version : wanted.optional));
}

function packagesIn(lockfile) {
  return JSON.parse(readFileSync(lockfile, "utf8")).packages;
}
