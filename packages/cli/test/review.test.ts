import { expect, test } from "vitest";
import { runningApiWithCli } from "../../../test/support/cli.ts";
import { settled, several } from "../../../test/support/review.ts";

test("review names a command for each cause, which does what its dry run said", async () => {
  const api = await runningApiWithCli();
  const cli = (...args) => api.cli(api.operator, args);
  const full = await settled(api, several(2), "dead", "mailbox_full");
  const [refused] = await settled(api, several(1), "dead");
  const [doubted] = await settled(api, several(1), "unconfirmed");
  const states = () => Promise.all([...full, refused, doubted].map(api.state));

  const [review, all, one, unsure, bare, forced, correction] = await Promise.all([
    cli("review"),
    cli("retry", "--all", "--dry-run"),
    cli("discard", refused, "--dry-run"),
    cli("retry", doubted, "--dry-run"),
    cli("retry"),
    cli("retry", "--all", "--accept-duplicate"),
    cli("correct", refused, "--to", "right@example.com", "--dry-run"),
  ]);
  expect(all.stdout).toMatch(new RegExp(`${refused} +dead.*Would retry 3 messages.\\n1 left alone. May already`, "s"));
  expect(one.stdout).toContain("would then be cancelled");
  expect(correction.stdout).toContain("would be queued");
  expect([unsure.code, bare.code, forced.code]).toEqual([3, 2, 2]);
  expect(await states()).toEqual(["dead", "dead", "dead", "unconfirmed"]);
  expect(await api.sql`table outbox.drafts`).toHaveLength(4);

  const [, suggested] = /2 dead: the recipient's mailbox is full.*?Then +outbox ([^\n]+)/s.exec(review.stdout);
  const [retried, corrected] = await Promise.all([
    cli(...suggested.split(" "), "--json"),
    cli("correct", refused, "--to", "right@example.com", "--json"),
  ]);
  expect(retried).toMatchObject({ code: 0, json: { count: 2, dryRun: false } });
  expect(corrected.json).toMatchObject({ state: "queued", corrects: refused });
  expect(await states()).toEqual(["queued", "queued", "cancelled", "unconfirmed"]);
});

test("a filter with an unknown name is refused, and one that matches nothing says so", async () => {
  const api = await runningApiWithCli();
  const commands = ["retry --agent nobody", "list --account nowhere", "retry --agent bot --code nonsense"];
  expect(await Promise.all(commands.map((command) => api.cli(api.operator, command.split(" "))))).toMatchObject([
    { code: 1, stderr: expect.stringContaining("There is no agent called nobody.") },
    { code: 1, stderr: expect.stringContaining("There is no account called nowhere.") },
    { code: 0, stdout: expect.stringContaining("No message matches") },
  ]);
});
