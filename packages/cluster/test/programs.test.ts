import { chmod, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { findPostgres, findRedisServer } from "../src/programs/index.ts";

let folder: string;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), "outbox-programs-"));
  await chmod(folder, 0o755);
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(folder, { recursive: true });
});

async function addProgram(name: string, output = ""): Promise<string> {
  const path = join(folder, name);
  await writeFile(path, `#!/bin/sh\necho '${output}'\n`);
  await chmod(path, 0o755);
  return path;
}

test("PATH comes first, but never a folder relative to the working one", async () => {
  const redisServer = await addProgram("redis-server");

  vi.stubEnv("PATH", folder);
  expect(findRedisServer()).toBe(redisServer);

  vi.stubEnv("PATH", relative(process.cwd(), folder));
  expect(findRedisServer() ?? "").not.toContain("outbox-programs-");
});

test.each([
  ["13.23", true],
  ["19beta1", true],
  ["12.22", false],
])("PostgreSQL %s on PATH is chosen: %s", async (version, chosen) => {
  const postgres = await addProgram("postgres", `postgres (PostgreSQL) ${version}`);
  await addProgram("initdb");
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);

  expect(findPostgres()?.postgres === postgres).toBe(chosen);
});
