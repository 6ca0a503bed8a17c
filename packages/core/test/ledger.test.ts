import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { forbidding, isCheapGlob } from "../src/decisions/index.ts";
import {
  claimedFiles,
  claimedMessages,
  isEvidence,
  judgeEnding,
  parseReceipt,
  ReceiptReader,
  rollupMarkdown,
} from "../src/ledger/index.ts";

const plain =
  "TASK RECEIPT\nstatus: COMPLETE\ntask: report\noutput: out/report.md\nevidence: 42 rows in PR #7\nissues: none\n";
const id = "01a2d7f1-df0d-757c-a3a7-1c767506f3cb";

test.each([
  plain,
  `Working…\n\`\`\`yaml\n${plain}\`\`\`\nstatus: idle\noutput: more talk`,
  plain.replaceAll("\n", "\r\n"),
  plain.replace("TASK RECEIPT", "## ✅ **Task Receipt:**\n\n```").replace("COMPLETE", "Completed."),
  plain.replace(/^(\w+):/gm, "- **$1:**"),
  plain.replace(/^(\w+): (.*)/gm, "**$1**: **$2**"),
  plain.replace(/^(\w+: .*)/gm, "**$1**"),
  plain.replace(/^(\w+): (.*)/gm, '  "$1": "$2",'),
  plain.replace(/^(\w+): (.*)/gm, "$1: “$2”  # as asked"),
  plain.replace(/^(\w+): (.*)/gm, "> $1: $2 # COMPLETE | PARTIAL"),
  plain.replace(/^(\w+): (.*)/gm, (_, name, value) => `| ${name.toUpperCase()} | \`${value}\` |`),
  plain.replace("TASK RECEIPT", "\u001b[1m=== TASK_RECEIPT ===\u001b[0m").replace("output: ", "Outputs:\n  - "),
  plain.replace("out/report.md", '["out/report.md"]'),
  plain.replace("TASK RECEIPT", "Here is my **task receipt**:"),
  plain.replace("TASK RECEIPT", "TASK RECEIPT for report"),
  plain.replace(/^(output|evidence): /gm, "**$1:**\n").replaceAll("\n", "\r\n"),
  plain.replace(/^(output|evidence): (.*)/gm, "$1:\n```text\n$2\n```"),
  plain.replace("evidence: ", "evidence: >-\n  "),
  `\`\`\`\n${plain.replace("issues: none", "issues:")}\`\`\`\nAnything else?`,
  `TASK RECEIPT\nstatus: COMPLETE | PARTIAL | ASSERTION_FAILED\noutput: <path>\nASSERTION FAILED: <what>\n${plain}`,
  `${plain.replace("COMPLETE", "PARTIAL")}${plain}Assertions failed: 0\nassertion failed: none`,
])("a receipt is read as models write it: %j", (output) => {
  const ending = parseReceipt(output);
  expect(ending).toMatchObject({ task: "report", outputs: ["out/report.md"], evidence: ["42 rows in PR #7"] });
  expect(judgeEnding(ending)).toMatchObject({ status: "complete", idle: false, receipt: { issues: [] } });
});

test.each([
  ["I will print a TASK RECEIPT next.\nstatus: COMPLETE\nevidence: 42 rows", "unverified"],
  [plain.replace("COMPLETE", "COMPLETE or PARTIAL"), "unverified"],
  [plain.replace("COMPLETE", "INCOMPLETE"), "unverified"],
  [plain.replace("42 rows in PR #7", '"N/A" # nothing to check'), "unverified"],
  [plain.replace("COMPLETE", "partial (3 of 5)"), "partial"],
  [plain.replace("COMPLETE", "`assertion failed`"), "assertion_failed"],
  [`> **Assertion failed**: 0 rows\n${plain}`, "assertion_failed"],
  ...[": no new rows", ": no output", ": empty", ": [rows > 0]", " - rows", " (rows): 0", ""].map((rest) => [
    `${plain}ASSERTION FAILED${rest}`,
    "assertion_failed",
  ]),
  [`✗ ASSERTION FAILED: rows\n${plain}`, "assertion_failed"],
  [`${plain}assertion: rows > 0 ❌`, "assertion_failed"],
  [`${plain}assertion: rows > 0 (FAILED: got 0)`, "assertion_failed"],
  [`${plain}assertion: failed: 0, passed: 5`, "complete"],
  [`${plain}issues:\n  - assertion: failed — but only in the old suite`, "complete"],
  [plain.replace("42 rows in PR #7", '{"rows": 42}'), "complete"],
  ["TASK RECEIPT\nstatus: COMPLETE\nevidence:\n\nTell me what to do next.", "unverified"],
  [`${plain}assertion: rows > 0 — FAILED`, "assertion_failed"],
  [`${plain}assertion: no upload failed\nNo ASSERTION FAILED: lines were printed.`, "complete"],
])("%j is %s", (output, status) => {
  expect(judgeEnding({ ...parseReceipt(output), exitCode: 0 }).status).toBe(status);
});

test("the manual's prompt is no receipt when a job echoes it, and does not spoil the real one", () => {
  const [, prompt] = /```text\n(.*?)```/s.exec(
    readFileSync(new URL("../../../docs/ledger.md", import.meta.url), "utf8"),
  );
  expect(prompt).toContain("TASK RECEIPT");
  expect([prompt, prompt + plain, plain + prompt].map((output) => judgeEnding(parseReceipt(output)).status)).toEqual([
    "unverified",
    "complete",
    "complete",
  ]);
});

test("how the output is cut into chunks makes no difference", () => {
  const line = fc.oneof(fc.constantFrom(...plain.split("\n"), "```", "ASSERTION FAILED: x", "  - more"), fc.string());
  fc.assert(
    fc.property(fc.array(line, { maxLength: 30 }), fc.integer({ min: 1, max: 20 }), (lines, size) => {
      const [output, reader] = [lines.join("\n"), new ReceiptReader()];
      for (let at = 0; at < output.length; at += size) reader.write(output.slice(at, at + size));
      expect(reader.end()).toEqual(parseReceipt(output));
    }),
    { seed: 1 },
  );
});

test("evidence has to show something", () => {
  const weak = [
    "none",
    "None.",
    "n/a",
    "-",
    "none (nothing ran)",
    "no evidence available",
    "should be fine",
    "I think it worked",
    "It should have sent 3 mails",
    "Looks good, probably done.",
    "done",
    "Task completed successfully",
    "didn’t verify",
    "N/A for this task",
    "none at this time",
    "No evidence was collected during this run",
    "I'm fairly confident it worked",
    "The file should exist",
    "see above",
  ];
  const sound = [
    "42 rows",
    "none of the 40 uploads failed",
    "no errors in app.log",
    "wc -l shows 42, so it should be fine",
    "the total appears in report.md",
    "HTTP 200",
    "no new mail since 09:00",
    "已核对四十二行",
    "已核对 42 rows",
  ];
  expect([...weak, ...sound].filter(isEvidence)).toEqual(sound);
});

test.each([
  ["report.csv", ["report.csv"]],
  ["Wrote `out/a.ts` and ./b (42 rows).", ["out/a.ts", "./b"]],
  ["/tmp/a.txt, ~/b.txt", ["/tmp/a.txt", "~/b.txt"]],
  ["/srv/My Reports/May 2027.pdf (3 pages)", ["/srv/My Reports/May 2027.pdf"]],
  ['saved "May report.pdf"', ["May report.pdf"]],
  ["[the report](out/report.md)", ["out/report.md"]],
  ["report.csv (42 rows, 3 skipped)", ["report.csv"]],
  ["report.csv (duplicates removed)", ["report.csv"]],
  ["report.csv with no errors", ["report.csv"]],
  ["failed.csv, out/not-found.txt", ["failed.csv", "out/not-found.txt"]],
  ["wrote new.log, deleted old.log", ["new.log"]],
  ["/srv/day=1/05:00.json, out/2027-01-04T05:00:00.json", ["/srv/day=1/05:00.json", "out/2027-01-04T05:00:00.json"]],
  ["report.csv (not empty)", ["report.csv"]],
  ["summary of failed jobs in /tmp/a.txt:12", ["/tmp/a.txt"]],
  ["script.py", ["script.py"]],
  ["reports/", ["reports/"]],
  ["renamed a.txt to b.txt", ["b.txt"]],
  ["wrote a.csv to /srv/out", ["/srv/out/a.csv"]],
  ["uploaded a.csv to s3://bucket/ and updated the /pricing page", []],
  ["report.csv was not written", []],
  ["no changes to notes.md", []],
  ["https://example.com/a.pdf s3://b/a.csv host:/a.txt example.com/a.html out/*.csv", []],
  ["POST /v1/orders 24/7 and/or 12/31/2026 with Node.js 1.5 for ana@example.com", []],
])("the files in %j", (output, files) => {
  expect(claimedFiles([output])).toEqual(files);
});

test.each([
  [id, [id]],
  [`Sent mail ${id.toUpperCase()} to ana@example.com`, [id]],
  [`message ${id} (no bounce)`, [id]],
  ["Emailed Ana@example.com from us@example.com; texted +12025550103.", ["ana@example.com", "+12025550103"]],
  ["sent the report to ana@example.com with no attachment", ["ana@example.com"]],
  ["SMS sent to +1 (202) 555-0103", ["+12025550103"]],
  ["list of failed jobs sent to ana@example.com", ["ana@example.com"]],
  [`message ${id} was blocked`, []],
  ["no mail sent to ana@example.com", []],
  [`order ${id} for ana@example.com`, []],
  [`sent the mail for run ${id}`, []],
])("the messages in %j", (output, messages) => {
  expect(claimedMessages([output], [])).toEqual(messages);
});

test.each([
  [
    "legacy/**",
    ["legacy", "./legacy/a/.env", "/srv/app/Legacy/a.ts", "src/../legacy/a", "rebuild legacy/a.ts"],
    ["legacy2/a", "src/legacy.ts"],
  ],
  ["src/*.{js,ts}", ["src/a.ts", "../src/a.js"], ["src/a/b.ts", "src/a.md"]],
  [
    "old/**",
    ["mkdir old", "rm -rf old; ls", "echo >old/a", "cp --to=old/a b", "edit (old/a)", "old\\a", "file:///old/a"],
    ["fix old bugs", "mkdir older"],
  ],
  ["old-site", ["rebuild old-site", "Restore the old-site."], ["rebuild old-sitemap"]],
  ["app/legacy/**", ["legacy/a.ts", "edit ./legacy"], ["a.ts", "deploy web"]],
  ["app", ["app/a.ts"], ["a.ts", "deploy web"]],
  ["My Notes/**", ["write My Notes/a.txt", 'cp a "My Notes/b" now'], ["write Notes/a.txt"]],
  ["bin/old.sh", ["bin/old.sh:12", "Restore bin/old.sh."], ["bin/old.shx"]],
  ["git push", ["cd web && git push", "ls; sudo git push -f", "Git push."], ["git pull", "explain git push"]],
  ["*.bak", ["a.bak", "x/y/a.bak"], ["a.bakery"]],
  ["/srv/app/old/", ["old/a", "/srv/app/old"], ["/tmp/srv/app/old", "new/old"]],
  ["app/[id]", ["app/[id]/page.tsx"], ["app/about"]],
  ["deploy *", ["deploy", "Deploy  apps/web", "deploy ."], ["redeploy web", "read deploy logs"]],
  ["git push --force*", ["git push --force-with-lease origin/main"], ["git push"]],
  ["deploy:*", ["deploy:web"], ["deploy"]],
  ["drop-table", ["drop-table", "drop-table users"], ["drop-tables"]],
])("%s forbids what it should", (glob, forbidden, allowed) => {
  expect(
    [...forbidden, ...allowed].filter((target) => forbidding([{ forbids: [glob] }], target, "/srv/app").length > 0),
  ).toEqual(forbidden);
});

test("a glob that would take long to match is refused", () => {
  expect(["*a*a*a*a*b", "{1..9999999}", "**/*.{a,b}", "*a*/*b*"].filter(isCheapGlob)).toEqual([
    "**/*.{a,b}",
    "*a*/*b*",
  ]);
});

test("the rollup has the newest day first, by project, and keeps text as text", () => {
  const line = (localTime, project, line) => ({ localTime, project, line, author: "agent:bot" });
  const lines = [
    line("2027-03-02 10:00", "shop", "<b>b</b> ![x](y)"),
    line("2027-03-02 09:30", "blog", "snake_case"),
    line("2027-03-02 09:00", "shop", "a"),
    line("2027-03-01 23:00", "shop", "old"),
  ];
  const [mark, ...rest] = rollupMarkdown(lines, "UTC", false).split("\n").filter(Boolean);
  expect(mark).toMatch(/^<!-- Generated.*Do not edit/);
  expect(rest.slice(2)).toEqual([
    "## 2027-03-02",
    "### blog",
    "- 09:30 snake_case (agent:bot)",
    "### shop",
    "- 09:00 a (agent:bot)",
    "- 10:00 \\<b>b\\</b> !\\[x\\](y) (agent:bot)",
    "## 2027-03-01",
    "### shop",
    "- 23:00 old (agent:bot)",
  ]);
});
