// infra/setup.mjs loads this module too, so that it installs exactly what a start would miss.
export { findProgram, findRedisServer, installFolder } from "./folders.ts";
export { installCommands } from "./install-commands.ts";
export { findPostgres } from "./postgres.ts";
