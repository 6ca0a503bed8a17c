import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { receiptStack } from "../support/receipts.ts";
import * as samples from "../support/reports.ts";
import { checkpoint } from "../support/stack.ts";

const [ana, ben, cem] = ["ana@example.org", "ben@example.org", "cem@example.org"];
const fates = ({ recipients }) => recipients.map(({ state }) => state);

test("after a 250, a 5.1.1 report bounces, suppresses and alarms; a delay notice or auto-reply changes nothing", async () => {
  const stack = await receiptStack();
  const sent = await stack.send({ to: [ana, "Ben@Example.org"] });
  const quoted = sent.receipt.id;
  expect(await stack.sql`select from outbox.follow_ups`).toHaveLength(0);
  expect(await stack.check("bounces:email/default")).toMatchObject({
    status: "ok",
    advice: true,
    title: expect.stringMatching(/^Bounces are not read/),
  });

  expect((await stack.handIn(samples.postfix(quoted, [ben, "delayed", "4.4.1"]))).result).toBe("applied");
  expect((await stack.handIn(samples.autoReply(quoted, ben))).result).toBe("not_a_report");
  expect((await stack.handIn(samples.postfix(quoted, [cem]))).result).toBe("no_recipient");
  expect((await stack.handIn(samples.postfix(`<${crypto.randomUUID()}@example.com>`, [ben]))).result).toBe("unmatched");
  expect([await stack.get(sent.id), await stack.suppressed()]).toEqual([sent, []]);

  await stack.handIn(samples.postfix(quoted, [ben]));
  const bounced = await stack.get(sent.id);
  expect([bounced.reason.code, fates(bounced)]).toEqual(["hard_bounce", ["sent", "bounced"]]);
  expect(await stack.suppressed()).toEqual([ben]);
  expect(await stack.check("bounced:hard_bounce")).toMatchObject({ status: "failing" });

  await stack.handIn(samples.postfix(quoted, [ana, "delivered", "2.0.0"]));
  expect(fates(await stack.get(sent.id))).toEqual(["delivered", "bounced"]);
});

test("a full mailbox bounces without suppressing, and the same report cannot bounce the retry", async () => {
  const stack = await receiptStack();
  const { id, receipt } = await stack.send({ to: ana });
  const report = samples.postfix(receipt.id, [ana, "failed", "5.2.2", "552 5.2.2 Mailbox full"]);
  await stack.handIn(report);
  expect([(await stack.get(id)).reason.code, await stack.suppressed()]).toEqual(["mailbox_full", []]);
  await stack.review(id, "retry");
  await stack.reaches(id, "sent");
  expect((await stack.handIn(report)).result).toBe("repeat");
  expect(await stack.state(id)).toBe("sent");
});

test("a complaint suppresses whoever made it, if that is certain", async () => {
  const stack = await receiptStack();
  const [alone, shared] = await Promise.all([stack.send({ to: ana }), stack.send({ to: [ben, cem] })]);
  for (const { receipt } of [alone, shared]) await stack.handIn(samples.complaint(receipt.id));
  expect(await stack.suppressed()).toEqual([ana]);
  await stack.handIn(samples.complaint(shared.receipt.id, cem));
  expect([await stack.suppressed(), await stack.state(shared.id)]).toEqual([[ana, cem], "sent"]);
});

test("matches the Message-ID that SES or Microsoft 365 put in place of ours", async () => {
  const stack = await receiptStack();
  const sesId = "0102018b5c3c0a4f-1b2c3d4e-0000-4000-8000-00000000abcd-000000";
  const outlookId = "<AM0PR01MB0001ABCDEF@AM0PR01MB0001.eurprd01.prod.outlook.com>";
  const replies = { [ana]: `Ok ${sesId}`, [ben]: `2.0.0 OK ${outlookId} [Hostname=AM0PR01MB0001]` };
  stack.smtp.script = ({ step, recipients }) =>
    step === "dot" ? { kind: "reply", code: 250, text: replies[recipients[0]] } : undefined;
  const sent = await Promise.all([ana, ben].map((to) => stack.send({ to })));
  await stack.handIn(samples.ses(`<${sesId}@eu-west-1.amazonses.com>`, ana));
  await stack.handIn(samples.microsoft(outlookId, ben));
  for (const { id } of sent) expect(await stack.state(id)).toBe("bounced");
});

test("a bounce settles an unconfirmed mail for everyone whom the server took", async () => {
  const stack = await receiptStack();
  stack.smtp.script = ({ step }) => (step === "stored" ? { kind: "reset" } : undefined);
  const { id } = await stack.send({ to: [ana, ben, "refuse@example.org"] }, "unconfirmed");
  await stack.handIn(samples.postfix(stack.smtp.received.all[0].messageId, [ben], ["refuse@example.org"]));
  const message = await stack.get(id);
  expect([fates(message), message.receipt.evidence]).toEqual([["sent", "bounced", "dead"], "report"]);
  expect([stack.smtp.received.count, await stack.suppressed()]).toEqual([1, [ben]]);
});

test("a bounce that overtakes the server's answer waits for it", async () => {
  const stack = await receiptStack();
  const answer = checkpoint();
  stack.smtp.script = ({ step }) => (step === "stored" ? answer.wait() : undefined);
  const { id } = await stack.draft({ to: ana });
  await answer.reached;
  const findings = stack.handIn(samples.gmail(stack.smtp.received.all[0].messageId, ana));
  await expect.poll(() => stack.sql`select from outbox.mail_reports where due_at > now()`).toHaveLength(1);
  await stack.handIn(samples.autoReply("<next@example.com>", ana));
  expect(await stack.state(id)).toBe("sending");
  answer.open();
  await stack.reaches(id, "sent");
  await stack.sql`update outbox.mail_reports set due_at = now()`;
  await stack.sql`notify outbox_evidence`;
  expect((await findings).recipients).toMatchObject([{ state: "bounced", suppressed: true }]);
});

test("outbox bounce takes a file or a pipe, and only a relay judges it", async () => {
  const stack = await receiptStack();
  const [first, second] = await Promise.all([ana, ben].map((to) => stack.send({ to })));
  writeFileSync(join(stack.cwd, "returned.eml"), samples.exim(first.receipt.id, ana));
  const byHand = await stack.cli(["bounce", "returned.eml"]);
  expect([byHand.code, byHand.stdout]).toEqual([0, expect.stringMatching(/bounced +ana@example.org +suppressed/)]);
  expect((await stack.get(first.id)).history.at(-1)).toMatchObject({ event: "bounced", actor: "operator:ana" });
  expect((await stack.request("POST", "/v1/reports", { content: "AAAA" }, stack.agent)).status).toBe(403);

  await stack.relay.stop();
  const piped = await stack.cli(["bounce", "--wait", "1ms"], { input: samples.gmail(second.receipt.id, ben) });
  expect([piped.stdout, await stack.state(second.id)]).toEqual([expect.stringMatching(/^Stored/), "sent"]);
  await stack.startRelay();
  await stack.reaches(second.id, "bounced");
});
