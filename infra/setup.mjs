#!/usr/bin/env node
// Installs what a fresh clone lacks: the npm packages, then each named program. Silent when nothing is missing.
import { installDependencies } from "./setup/dependencies.mjs";
import { installProgram } from "./setup/install.mjs";
import { programs } from "./setup/programs.mjs";
import { loadSearch } from "./setup/search.mjs";

const names = process.argv.slice(2);
const unknown = names.find((name) => !Object.hasOwn(programs, name));
if (unknown !== undefined) {
  console.error(`Unknown program "${unknown}". Usage: node infra/setup.mjs [${Object.keys(programs).join("] [")}]`);
  process.exit(2);
}

// What root installs is run by an unprivileged user, who must be able to read it.
if (process.geteuid?.() === 0) process.umask(0o022);

try {
  installDependencies();
  const search = await loadSearch();
  const wanted = names.flatMap((name) => [name, ...(programs[name].needs ?? [])]);
  for (const name of wanted) installProgram(programs[name], search);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
