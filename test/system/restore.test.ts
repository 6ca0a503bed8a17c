import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { destroyCluster, startCluster } from "@outbox/cluster";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../support/processes.ts";
import { prepareStack } from "../support/stack.ts";

test("the procedure for a restored backup sends what was waiting, and nothing twice", async () => {
  const folder = scratchFolder();
  const [dir, backup] = [join(folder, "live"), join(folder, "backup")];
  let cluster = await startCluster({ dir, durable: false });
  onTestFinished(() => destroyCluster(dir));
  const stack = await prepareStack({ superuserUrl: cluster.superuserUrl });
  const whileStopped = async (action) => {
    await cluster.stop();
    action();
    cluster = await startCluster({ dir, durable: false, port: cluster.port });
  };
  const operate = async (...args) => {
    const result = await stack.cli(stack.operator, [...args, "--json"]);
    expect(result.code).toBe(0);
    return result.json;
  };

  await stack.account();
  const sentSince = { to: "ana@example.com", text: "Your refund is on its way.", key: "refund" };
  const [forgotten, waiting] = await stack.submit([sentSince, { to: "ben@example.com", hold: true }]);
  await whileStopped(() => execFileSync("cp", ["-Rp", dir, backup]));
  const relay = await stack.start("relay");
  await stack.reaches(forgotten.id, "sent");

  await relay.stop();
  await whileStopped(() => {
    rmSync(dir, { recursive: true });
    execFileSync("cp", ["-Rp", backup, dir]);
  });
  await stack.start("api");
  await operate("pause", "--note", "restored from a backup");
  await stack.start("relay");
  await operate("approve", waiting.id);
  const { messages } = await operate("list", "--state", "queued");
  const inProvidersLog = messages.filter(({ id }) =>
    stack.smtp.received.all.some((mail) => mail.messageId.includes(id)),
  );
  expect(inProvidersLog).toMatchObject([{ id: forgotten.id }]);
  await operate("cancel", forgotten.id, "--note", "sent before the restore");
  await operate("resume");

  await stack.reaches(waiting.id, "sent");
  expect(await stack.client().send(sentSince)).toMatchObject({ id: forgotten.id, duplicate: true });
  expect(["ana@example.com", "ben@example.com"].map(stack.copies)).toEqual([1, 1]);
});
