import { expect, test } from "vitest";
import { runningApiWithCli } from "../../../test/support/cli.ts";
import { open } from "../../../test/support/database.ts";
import { connectMcp } from "../../../test/support/mcp.ts";
import { finished, launch } from "../../../test/support/processes.ts";

test("what agent add prints works as pasted", async () => {
  const { cli, apiUrl } = await runningApiWithCli();
  const { stdout } = await cli("owner", ["agent", "add", "support-bot"], { env: { OUTBOX_URL: apiUrl } });
  const curl = await finished(launch("sh", ["-c", /curl .*messages.*/.exec(stdout)[0]]));
  expect(curl.json).toMatchObject({ state: "queued", agent: "support-bot" });
  const { mcpServers } = JSON.parse(/^ {2}\{$.*?^ {2}\}$/ms.exec(stdout)[0]);
  const { call } = await connectMcp(mcpServers.outbox);
  expect(await call("check_message", { id: curl.json.id })).toMatchObject({ state: "queued" });
});

test("an agent's policy is set and changed, and its SQL login is rotated and revoked with it", async () => {
  const { cli } = await runningApiWithCli();
  const agent = async (...args) => (await cli("owner", ["agent", ...args, "--json"])).json;
  const loginWorks = (url) =>
    open({ reveal: () => url })`table outbox.my_messages`.then(
      () => true,
      () => false,
    );

  expect(await agent("add", "desk", "--allow", "*example.com")).toMatchObject({ code: "invalid", field: "allow" });
  const added = await agent(
    "add",
    "desk",
    "--daily-limit",
    "1,000",
    "--allow",
    "Example.com,+44",
    "--kind",
    "reply",
    "--sql",
  );
  expect(Object.keys(added)).toEqual(["name", "token", "pingKey", "databaseUrl"]);
  expect(await agent("set", "desk", "--approve", "always", "--kind", "", "--daily-texts", "0")).toMatchObject({
    dailyMails: 1000,
    dailyTexts: 0,
    approve: "always",
    allow: ["*@example.com", "+44*"],
    kinds: [],
  });
  const rotated = await agent("rotate", "desk");
  expect([await loginWorks(added.databaseUrl), await loginWorks(rotated.databaseUrl)]).toEqual([false, true]);
  await agent("revoke", "desk");
  expect(await loginWorks(rotated.databaseUrl)).toBe(false);
});

test("an operator changes the gate and suppresses, and a blocked send exits 3", async () => {
  const { cli, agent, operator, post } = await runningApiWithCli({ guarded: true });
  const report = (text) => ({ to: "ana@example.com", kind: "report", text });
  const gate = await cli(operator, ["gate", "set", "Report", "--limit", "2", "--per", "90m"]);
  expect(gate.stdout).toMatch(/^report +2 in 90m/m);
  expect([
    (await post(report("One"))).status,
    (await post(report("Two"))).status,
    (await post(report("Three"))).status,
  ]).toEqual([201, 201, 403]);
  await cli(operator, ["gate", "exempt", "ANA@example.com"]);
  expect((await post(report("Four"))).status).toBe(201);

  await cli(operator, ["suppress", "Ana <ana@example.com>", "+1 202 555 0103", "--note", "Asked us to stop"]);
  const blocked = await cli(agent, ["send", "--to", "ana@example.com"], { input: "From standard input" });
  expect(blocked).toMatchObject({ code: 3, stdout: "", stderr: expect.stringContaining("Asked us to stop") });
  await cli(operator, ["suppress", "remove", "+12025550103"]);
  expect((await cli(operator, ["suppress", "list", "--json"])).json.suppressions).toMatchObject([
    { address: "ana@example.com" },
  ]);
});
