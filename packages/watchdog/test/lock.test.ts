import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { silentLog } from "../../../test/support/database.ts";
import { scratchFolder } from "../../../test/support/processes.ts";
import { lockFolder } from "../src/lock.ts";

test.for(["home", "a-long-name-".repeat(12)])("of two that start at once in %s, one gets the lock", async (name) => {
  const folder = join(scratchFolder(), name);
  const tries = await Promise.allSettled([lockFolder(folder, silentLog), lockFolder(folder, silentLog)]);
  const [held, refused] = tries.toSorted((a, b) => a.status.localeCompare(b.status));
  expect(refused.reason.message).toContain("Another watchdog is running");
  await held.value();
  expect(readdirSync(folder)).toEqual([]);
});
