import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Secret } from "@outbox/core";
import * as db from "@outbox/db";
import { expect, test } from "vitest";
import { runningApiWithCli } from "../../../test/support/cli.ts";
import { open } from "../../../test/support/database.ts";
import { finished, freePort, launchOutbox } from "../../../test/support/processes.ts";
import { createProgram } from "../src/program.ts";

test("every command's help has an example of that command", () => {
  const check = (command, path) => {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toMatch(new RegExp(`Example:\\n  ${path}`));
    expect(help).toContain("--json");
    for (const child of command.commands) check(child, `${path} ${child.name()}`);
  };
  check(createProgram(), "outbox");
});

test("send reads files and standard input, and its exit code tells what happened", async () => {
  const { cli, agent, cwd, get } = await runningApiWithCli();
  writeFileSync(join(cwd, "report.pdf"), Buffer.from([0, 255, 1]));
  const args = [
    "send",
    "--to",
    "ana@example.com",
    "--text-file",
    "-",
    "--attach",
    "report.pdf",
    "--key",
    "k",
    "--json",
  ];
  const queued = await cli(agent, args, { input: "\ufeffGrüße" });
  expect(queued.code).toBe(0);
  expect(await get(queued.json.id)).toMatchObject({
    text: "Grüße",
    attachments: [{ filename: "report.pdf", contentType: "application/pdf", size: 3 }],
  });

  const [unsent, conflict, invalid, usage, missing] = await Promise.all([
    cli(agent, [...args, "--wait", "100ms"], { input: "Grüße" }),
    cli(agent, args, { input: "Other" }),
    cli(agent, ["send", "--to", "ana", "--text", "Hi", "--json"]),
    cli(agent, ["send", "--too", "ana@example.com"]),
    cli(agent, ["send", "--to", "ana@example.com", "--text-file", "nowhere.txt"]),
  ]);
  expect(unsent).toMatchObject({ code: 4, json: { state: "queued", duplicate: true } });
  expect(conflict).toMatchObject({ code: 2, json: { code: "key_conflict" } });
  expect(invalid).toMatchObject({ code: 2, json: { field: "to" } });
  expect([usage.code, missing.code]).toEqual([2, 2]);
});

test("with the API down, send fails and says that nothing was queued", async () => {
  const env = { OUTBOX_URL: `http://127.0.0.1:${await freePort()}`, OUTBOX_TOKEN: "any" };
  const result = await finished(launchOutbox(["send", "--to", "ana@example.com", "--text", "Hi"], { env }));
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("Nothing was queued") });
});

test("control characters in a draft never reach the terminal", async () => {
  const { cli, operator, draft } = await runningApiWithCli();
  const text = "Red \u001b[31m, title \u009d0;x\u0007, turned \u202e.";
  const { id } = await draft({ text });
  const [shown, json] = await Promise.all([cli(operator, ["show", id]), cli(operator, ["show", id, "--json"])]);
  expect(shown.stdout).toContain("Red \\u001b[31m");
  expect(shown.stdout + json.stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  expect(json.json.text).toBe(text);
});

test("a review command acts on each id that it can", async () => {
  const { cli, operator, submit, state } = await runningApiWithCli();
  const [queued, held] = await submit([{}, { hold: true }]);
  const result = await cli(operator, ["discard", queued.id, held.id]);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining("The message is queued") });
  expect([await state(queued.id), await state(held.id)]).toEqual(["queued", "cancelled"]);
});

test("the owner adds callers and service logins", async () => {
  const { cli, sql } = await runningApiWithCli();
  const added = await cli("owner", ["operator", "add", "bo", "--json"]);
  expect(await db.findCaller(sql, added.json.token)).toMatchObject({ role: "operator", name: "bo" });
  expect(await cli("owner", ["operator", "add", "bo"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("operator rotate bo"),
  });

  const { databaseUrl } = (await cli("owner", ["login", "add", "watchdog", "--json"])).json;
  expect((await db.readFacts(open(new Secret(databaseUrl)))).accounts).toHaveLength(2);
});
