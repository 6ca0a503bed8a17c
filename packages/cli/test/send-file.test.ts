import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runningApiWithCli } from "../../../test/support/cli.ts";

const drafts = (count) => Array.from({ length: count }, (_, index) => ({ to: `p${index}@example.com`, text: "Grüße" }));
const lines = (items) => items.map((item) => JSON.stringify(item));

test("a file gives the same messages however it was saved", async () => {
  const { cli, agent, cwd } = await runningApiWithCli();
  const two = drafts(2);
  const ids = async (args, options) => {
    const { stdout, code } = await cli(agent, ["send", "--json", ...args], options);
    expect(code).toBe(0);
    return stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).id);
  };
  const clean = await ids([], { input: lines(two).join("\n") });
  expect(clean).toHaveLength(2);
  for (const saved of [`\ufeff${lines(two).join(" \r\n\r\n")}\r\n`, JSON.stringify(two, null, 2)]) {
    writeFileSync(join(cwd, "drafts.jsonl"), saved);
    expect(await ids(["--file", "drafts.jsonl"])).toEqual(clean);
  }
  const utf16 = await cli(agent, ["send", "--file", "-"], { input: Buffer.from(`\ufeff${lines(two)[0]}`, "utf16le") });
  expect(utf16).toMatchObject({ code: 2, stderr: expect.stringContaining("Save it as UTF-8") });
});

test("long input shows progress, and a bad line is named and holds up no other", async () => {
  const { cli, agent, sql } = await runningApiWithCli();
  const input = [...lines(drafts(1200)), "{oops", '{"to":"nobody","text":"Hi"}'].join("\n");
  const { code, stdout, stderr } = await cli(agent, ["send", "--file", "-", "--priority", "bulk"], { input });
  expect(code).toBe(2);
  expect(stderr).toBe("1000 of 1202 drafts\n1202 of 1202 drafts\n");
  expect(stdout).toMatch(/^Line 1201: It is not a JSON object.*\nLine 1202: to .*\n1200 queued, 2 invalid\.\n$/);
  expect(await sql`select from outbox.messages where priority = 'bulk'`).toHaveLength(1200);
});

test("with --wait, drafts that have no receipt yet exit 4", async () => {
  const { cli, agent } = await runningApiWithCli();
  expect((await cli(agent, ["send", "--wait", "50ms"], { input: lines(drafts(2)).join("\n") })).code).toBe(4);
});

test("a flag that asks for approval holds for every line, and a null leaves other flags in force", async () => {
  const { cli, agent } = await runningApiWithCli();
  const input = JSON.stringify({ ...drafts(1)[0], source: "system", kind: null });
  const { json } = await cli(agent, ["send", "--source", "external", "--kind", "invoice", "--json"], { input });
  expect(json).toMatchObject({ state: "held", kind: "invoice" });
});

test("bad usage is JSON too, and .env may have indented comments and blank-looking lines", async () => {
  const { cli, agent, cwd } = await runningApiWithCli();
  expect(await cli(agent, ["send", "--bogus", "--json"])).toMatchObject({ code: 2, json: { code: "bad_usage" } });
  writeFileSync(join(cwd, ".env"), `\ufeffA=1\r\n  \r\n  # the agent\r\nOUTBOX_TOKEN=${agent.token}\r\n`);
  expect((await cli(agent, ["list"], { env: { OUTBOX_TOKEN: undefined } })).code).toBe(0);
});

test("a piped body goes with an attachment", async () => {
  const { cli, agent, cwd, get } = await runningApiWithCli();
  writeFileSync(join(cwd, "a.txt"), "Invoice");
  const { json } = await cli(agent, ["send", "--to", "ana@example.com", "--attach", "a.txt", "--json"], {
    input: "Body",
  });
  expect(await get(json.id)).toMatchObject({ text: "Body", attachments: [{ filename: "a.txt" }] });
});

test("a value that looks like one of the program's options stays a value", async () => {
  const { cli, agent, get } = await runningApiWithCli();
  const { json } = await cli(agent, [
    "send",
    "--json",
    "--to",
    "ana@example.com",
    "--subject",
    "--sandbox",
    "--text",
    "-Very well.",
  ]);
  expect(await get(json.id)).toMatchObject({ subject: "--sandbox", text: "-Very well." });
});
