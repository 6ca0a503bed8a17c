import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Secret } from "@outbox/core";
import { expect, test } from "vitest";
import { runningApiWithCli } from "../../../test/support/cli.ts";
import { open } from "../../../test/support/database.ts";

test("login add takes a password as an editor saves it, never prints it, and refuses a weak one", async () => {
  const { cli, cwd } = await runningApiWithCli();
  const password = "p@ss w/ord#100%-and-more";
  writeFileSync(join(cwd, "password"), `\ufeff${password}\r\n`);
  const add = (file, input) => cli("owner", ["login", "add", "relay", "--password-file", file, "--json"], { input });

  const url = new URL((await add("password")).json.databaseUrl);
  expect(url.password).toBe("");
  url.password = encodeURIComponent(password);
  const [{ name }] = await open(new Secret(url.href))`select current_user as name`;
  expect(name).toMatch(/^outbox_relay\.main\./);

  expect(await add("-", "short")).toMatchObject({ code: 2, stderr: expect.stringContaining("16 to 1,000") });
});
