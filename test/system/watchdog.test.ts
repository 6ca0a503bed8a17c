import { destroyCluster, startCluster } from "@outbox/cluster";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/processes.ts";
import { postText, prepareStack } from "../support/stack.ts";

test("a watchdog that starts while Postgres is down alarms once, and later announces the recovery", async () => {
  const dir = scratchFolder();
  const cluster = await startCluster({ dir, durable: false });
  onTestFinished(() => destroyCluster(dir));
  const stack = await prepareStack({ superuserUrl: cluster.superuserUrl });
  await stack.start("relay");
  await cluster.stop("immediate");

  await stack.start("watchdog");
  await stack.alarm("Alarm: The database is unreachable");
  await startCluster({ dir, durable: false, port: cluster.port });
  await stack.alarm("Recovered: The database is unreachable");
  await stack.reaches((await stack.draft()).id, "sent");
  expect(stack.discord.received.all.map(postText).join()).not.toContain("relay");
});

test("with no webhook, alarms go to the log and health is not ok", async () => {
  const stack = await prepareStack();
  await Promise.all([stack.start("api"), stack.start("relay")]);
  const watchdog = await stack.start("watchdog", { DISCORD_WEBHOOK_URL: "" });
  expect(await stack.cli(stack.operator, ["status"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("Alarms reach nobody"),
  });
  const { id } = await stack.draft({ to: "refuse@example.com" });
  await watchdog.printed(new RegExp(`${id}.*1 dead letter`));
});
