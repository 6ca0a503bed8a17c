import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import * as db from "@outbox/db";
import { expect, test } from "vitest";
import { open } from "../support/database.ts";
import { finished, launch, outboxBin, repository } from "../support/processes.ts";
import { prepareStack } from "../support/stack.ts";

const pages = [
  "README.md",
  ...readdirSync(join(repository, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(join(repository, page), "utf8");

/** Code blocks whose fence says `run`, and then perhaps `as operator` or `as owner`. */
function examplesIn(page) {
  return [...read(page).matchAll(/^```(\w+) run(?: as (\w+))?\n(.*?)^```$/gms)].map(
    ([, language, role = "agent", code]) => ({ language, role, code }),
  );
}

const interpreters = {
  sh: ["sh", "-ec"],
  python: ["python3", "-c"],
  js: [process.execPath, "--input-type=module", "-e"],
};

test.for(pages.filter((page) => examplesIn(page).length > 0))("the examples in %s run", async (page) => {
  const stack = await prepareStack();
  await Promise.all([stack.start("api"), stack.start("relay")]);
  const { home, apiUrl } = stack;
  mkdirSync(join(home, "node_modules"));
  symlinkSync(repository, join(home, "node_modules/agent-outbox"));
  symlinkSync(outboxBin, join(home, "node_modules/outbox"));
  const shared = { PATH: `${join(home, "node_modules")}:${process.env.PATH}`, OUTBOX_HOME: home, OUTBOX_URL: apiUrl };
  const access = {
    agent: { OUTBOX_TOKEN: stack.agent.token },
    operator: { OUTBOX_TOKEN: stack.operator.token },
    owner: { DATABASE_URL: stack.url.reveal() },
  };

  for (const { language, role, code } of examplesIn(page)) {
    if (language === "sql") {
      await open(await db.setAgentLogin(stack.sql, stack.url, "bot"), { connections: 1 }).unsafe(code);
      continue;
    }
    const [command, ...args] = interpreters[language];
    const result = await finished(launch(command, [...args, code], { cwd: home, env: { ...shared, ...access[role] } }));
    expect(result.code, `${code}\n${result.stdout}${result.stderr}`).toBe(0);
  }
  const unsent = () =>
    stack.sql`select id, state, reasons from outbox.messages where state not in ('sent', 'delivered')`;
  await expect.poll(unsent).toEqual([]);
});

test("every link between pages leads to a file and a heading", () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const broken = [...pages, "CONTRIBUTING.md"].flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      if (!existsSync(join(repository, target))) return `${page}: ${link}`;
      const anchors = anchor ? [...read(target).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => anchorOf(heading)) : [];
      return !anchor || anchors.includes(anchor) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
