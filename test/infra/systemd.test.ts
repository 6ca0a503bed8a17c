import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outboxBin, scratchFolder } from "../support/processes.ts";
import { infra, readInfra, replaced, succeeds, tool } from "./tools.ts";

const units = readdirSync(join(infra, "systemd")).filter((name) => name.endsWith(".service"));

test.for(units)("systemd accepts %s, and rates its exposure below 2", async (unit) => {
  const folder = scratchFolder();
  cpSync(join(infra, "systemd"), folder, { recursive: true });
  // It checks that the command exists, and here it is not installed.
  const path = join(folder, unit);
  writeFileSync(path, replaced(readInfra(`systemd/${unit}`), { "ExecStart=outbox ": `ExecStart=${outboxBin} ` }));

  // A misspelt directive is only a warning, so nothing may be said of our files.
  const { stderr } = await succeeds(tool("systemd-analyze"), ["verify", path]);
  expect(stderr).not.toContain("outbox-");
  await succeeds(tool("systemd-analyze"), ["security", "--offline=true", "--threshold=19", path]);
});

test("each unit has a user of its own", () => {
  const users = units.map((unit) => /^User=(.+)$/m.exec(readInfra(`systemd/${unit}`))?.[1]);
  expect(users.sort()).toEqual(["outbox", "outbox-api", "outbox-relay", "outbox-watchdog"]);
});
