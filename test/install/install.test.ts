// These install the last commit, not the working tree, and fetch packages from the registry.
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { finished, launch, repository, scratchFolder } from "../support/processes.ts";

// npm's own variables would aim a nested npm at this checkout.
const machine = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_|OUTBOX_|INIT_CWD)/i.test(name)),
);

async function run(cwd, command, ...args) {
  const result = await finished(launch(command, args, { cwd, env: machine }));
  expect(result.code, result.stderr).toBe(0);
  return result;
}

async function clone() {
  const folder = scratchFolder();
  await run(folder, "git", "clone", "--quiet", repository, ".");
  return folder;
}

async function install(spec) {
  const folder = scratchFolder();
  writeFileSync(join(folder, "package.json"), '{"private": true, "type": "module"}');
  await run(folder, "npm", "install", "--allow-git=all", spec);
  return folder;
}

/** Starts the demo, sends with the command that it prints, and stops it as a terminal would. */
async function tryDemo(cwd, command, ...args) {
  const env = { ...machine, OUTBOX_HOME: scratchFolder(), OUTBOX_PORT: "0" };
  const up = launch(command, args, { cwd, env, detached: true, endWith: "SIGTERM" });
  const [paste] = await up.printed(/OUTBOX_HOME=.* send .*--wait/);
  expect((await run(scratchFolder(), "sh", "-c", `${paste} --json`)).json).toMatchObject({
    state: "sent",
    receipt: { sandbox: true },
  });
  process.kill(-up.pid, "SIGINT");
  await up.closed;
  expect(existsSync(join(env.OUTBOX_HOME, "sandbox/postgres/cluster/data/postmaster.pid"))).toBe(false);
}

const installedDemo = ["node_modules/.bin/outbox", "up", "--sandbox", "--demo"];

test("npm start works on a fresh clone, and so does the tarball packed from it", async () => {
  const checkout = await clone();
  await tryDemo(checkout, "npm", "start");
  const packed = scratchFolder();
  await run(checkout, "npm", "pack", "--pack-destination", packed);
  await tryDemo(await install(join(packed, readdirSync(packed)[0])), ...installedDemo);
});

test("an install from git works", async () => {
  await tryDemo(await install(`git+file://${await clone()}`), ...installedDemo);
});
