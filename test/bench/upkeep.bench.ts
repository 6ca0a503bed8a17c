import { expect, test } from "vitest";
import { finished, launch, outboxBin } from "../support/processes.ts";
import { fill } from "./fill.ts";
import { benchOutbox, durableCluster, node, resultTable, timed } from "./rig.ts";

const record = resultTable();

test.for([10_000, 1_000_000])("the owner's commands, with %i messages", { timeout: 1_800_000 }, async (messages) => {
  const { slowSql, accountId, url, home } = await benchOutbox(await durableCluster());
  await fill(slowSql, accountId, messages, "20 days");
  const env = { OUTBOX_HOME: home, DATABASE_URL: url.reveal() };
  const commands = [
    ["forget", "person7@example.com", "--yes"],
    ["backup", "outbox.sql.gz"],
    ["restore", "outbox.sql.gz", "--replace"],
  ];
  for (const command of commands) {
    const [ms] = await timed(1, async () => {
      expect(await finished(launch(node, [outboxBin, ...command], { cwd: home, env }))).toMatchObject({ code: 0 });
    });
    record({ messages, command: command[0], seconds: ms / 1000 });
  }
});
