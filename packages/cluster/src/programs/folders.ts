import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import envPaths from "env-paths";
import { isRoot } from "../account.ts";

// Root installs outside its home, which the user that runs PostgreSQL cannot enter.
const sharedTools = "/opt/agent-outbox-tools";
const personalTools = envPaths("agent-outbox-tools", { suffix: "" }).data;

/** Where the set-up script puts a program: its executables are in `bin` below this folder. */
export function installFolder(executable: string): string {
  return join(isRoot() ? sharedTools : personalTools, executable);
}

/** Every folder that may hold the executable, best first. */
export function programFolders(executable: string): string[] {
  const prefixes = [
    installFolder(executable),
    join(sharedTools, executable),
    process.env.CONDA_PREFIX ?? "",
    ...["micromamba", "miniforge3", "miniconda3", "anaconda3"].map((name) => join(homedir(), name)),
    "/opt/conda",
    "/opt/homebrew",
    "/usr/local",
  ];
  return [
    ...(process.env.PATH ?? "").split(delimiter),
    ...prefixes.map((prefix) => join(prefix, "bin")),
    // Debian keeps daemons here, off an ordinary user's PATH.
    "/usr/sbin",
  ].filter((folder) => isAbsolute(folder));
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findProgram(executable: string): string | undefined {
  return programFolders(executable)
    .map((folder) => join(folder, executable))
    .find(isExecutable);
}

export function findRedisServer(): string | undefined {
  return findProgram("redis-server");
}
