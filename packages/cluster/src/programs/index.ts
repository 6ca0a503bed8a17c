// infra/setup.mjs loads this module too, so that it installs exactly what a start would miss.
export { findProgram, findRedisServer, installFolder } from "./folders.ts";
export { findPostgres, oldestPostgres } from "./postgres.ts";
