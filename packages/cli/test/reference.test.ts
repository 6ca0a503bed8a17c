import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Environment } from "@outbox/core";
import { readRelayPolicy, readWatchdogSettings } from "@outbox/core/settings";
import { expect, test } from "vitest";
import { repository } from "../../../test/support/processes.ts";
import { createProgram } from "../src/program.ts";
import { serviceTable } from "../src/services.ts";

const example = readFileSync(join(repository, ".env.example"), "utf8");
const documented = new Map([...example.matchAll(/^#?([A-Z_]+)='?(.*?)'?$/gm)].map(([, name, value]) => [name, value]));
const plain = (name) => name.replace(/_(FILE|BILLING)$/, "");

test(".env.example has every setting, and no other", () => {
  const read = new Set();
  const sid = "0".repeat(32);
  const variables = {
    SMTP_URL: "smtp://smtp.office365.com",
    SMTP_FROM: "ana@example.com",
    SMTP_USER: "ana@example.com",
    SMTP_OAUTH_CLIENT_ID: "id",
    SMTP_OAUTH_CLIENT_SECRET: "secret",
    SMTP_OAUTH_TENANT: "example.com",
    IMAP_URL: "imaps://mail.example.com",
    TWILIO_ACCOUNT_SID: `AC${sid}`,
    TWILIO_AUTH_TOKEN: sid,
    TWILIO_FROM: "+12025550100",
  };
  const watched = new Proxy(variables, { get: (all, name) => read.add(name) && all[name] });
  for (const { configure } of Object.values(serviceTable)) configure(new Environment(watched), false, "unused");

  // Commands read theirs by name when they run.
  const packages = join(repository, "packages");
  for (const path of ["cli", "client", "core"].flatMap((name) => sourcesIn(join(packages, name, "src")))) {
    const reads = readFileSync(path, "utf8").matchAll(/\w\(\s*"((?:OUTBOX|STRIPE|DATABASE)_[A-Z_]+)"/g);
    for (const [, name] of reads) read.add(name);
  }
  expect(new Set([...documented.keys()].map(plain))).toEqual(new Set([...read].map(plain)));
});

test("the defaults that .env.example shows for a relay and the watchdog are the real ones", () => {
  const shown = [...documented].filter(([name]) =>
    /^(RELAY_|WATCHDOG_(INTERVAL|REMIND|DIGEST|STATUS|AUDIT))/.test(name),
  );
  for (const readSettings of [readRelayPolicy, readWatchdogSettings]) {
    expect(readSettings(new Environment(Object.fromEntries(shown)))).toEqual(readSettings(new Environment({})));
  }
});

test("docs/reference.md is the commands' own help (run with -u to rewrite it)", async () => {
  const page = [
    "# Reference",
    "",
    "## Settings",
    "",
    "[`.env.example`](../.env.example) lists every setting with its default. They come from the environment, or from `.env` in the working folder. Children of `up` and jobs under `run` never get that file's other values. A bad value stops the process at its start, and names the variable.",
    "",
    "## Commands",
    "",
    "Every command takes `--json`, `--sandbox` and `--help`, which shows an example. Nothing prompts without a terminal. Exit codes: 0 done, 1 failed or unhealthy, 2 bad usage or draft, 3 blocked or refused by policy, 4 accepted but not known to be sent.",
    "",
    "A test writes this page from the commands' own help.",
    ...[...byGroup(createProgram().commands)].flatMap(([group, commands]) => [
      "",
      `### ${group.replace(/:$/, "")}`,
      "",
      ...commands.flatMap((command) => linesOf(command, "outbox")),
    ]),
  ];
  await expect(`${page.join("\n")}\n`).toMatchFileSnapshot(join(repository, "docs/reference.md"));
});

function sourcesIn(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join(folder, name));
}

function byGroup(commands) {
  const groups = new Map();
  for (const command of commands)
    groups.set(command.helpGroup(), [...(groups.get(command.helpGroup()) ?? []), command]);
  return groups;
}

function linesOf(command, parent) {
  const path = `${parent} ${command.name()}`;
  if (command.commands.length > 0) return command.commands.flatMap((child) => linesOf(child, path));
  const help = command.createHelp();
  const asText = (words) => words.replace(/[*<]/g, "\\$&");
  const options = help.visibleOptions(command).filter(({ long }) => long !== "--help");
  return [
    `- \`${`${path} ${command.usage().replace("[options]", "").trim()}`.trim()}\`: ${asText(command.description())}`,
    ...options.map((option) => `  - \`${option.flags}\` ${asText(help.optionDescription(option))}`),
  ];
}
