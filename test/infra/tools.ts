import { readFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "@outbox/cluster";
import { expect } from "vitest";
import { finished, launch, repository } from "../support/processes.ts";

export const infra = join(repository, "infra");

export const readInfra = (path) => readFileSync(join(infra, path), "utf8");

export function tool(name) {
  const path = findProgram(name);
  if (!path) throw new Error(`${name} is missing. See test/infra/setup.mjs; systemd-analyze comes with systemd.`);
  return path;
}

/** Runs a program that must succeed. */
export async function succeeds(command, args, options) {
  const result = await finished(launch(command, args, options));
  expect(result.code, `${args.join(" ")}\n${result.stdout}${result.stderr}`).toBe(0);
  return result;
}

/** Points a shipped file at the test's own servers. If the file no longer has the text, the test must not run. */
export function replaced(text, replacements) {
  return Object.entries(replacements).reduce((result, [shipped, own]) => {
    expect(result).toContain(shipped);
    return result.replaceAll(shipped, own);
  }, text);
}
