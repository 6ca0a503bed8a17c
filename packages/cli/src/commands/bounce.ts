import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "@outbox/core";
import { type Findings, type HandedInReport, reportBytesRead } from "@outbox/core/receipts";
import type { Command } from "commander";
import { apiClient } from "../api-client.ts";
import type { Context } from "../context.ts";
import { exit } from "../exit.ts";
import { readInput } from "../input.ts";
import { stateLabel } from "../output/messages.ts";
import { indent, type Line, print, table } from "../output/print.ts";
import { define, duration, run } from "./define.ts";

const conclusions: Record<Findings["result"], string> = {
  applied: "It is about message ID.",
  repeat: "It is about message ID, and has been applied before. Nothing changed.",
  no_recipient: "It is about message ID, but names nobody whom that was sent to. Nothing changed.",
  unmatched: "It is about none of this outbox's messages. Nobody was suppressed.",
  not_a_report: "It is not a delivery report or a complaint. Nothing changed.",
};

export function addBounceCommand(program: Command): void {
  define(
    program,
    "bounce [file]",
    "Hand in a bounce or complaint, from a file or standard input. Needs an operator's token",
    "bounce returned.eml",
  )
    .option("--wait <duration>", "how long to wait for a relay's findings (default: 10s)", duration)
    .action(run(bounce));
}

async function bounce(
  context: Context,
  file: string | undefined,
  { wait = 10_000 }: { wait?: number },
): Promise<number> {
  const fix = "Give the whole mail with its headers, as an .eml file or through a pipe.";
  if (!file && process.stdin.isTTY) throw new Refusal("invalid", "No mail was given.", { fix });
  const raw = await readInput("bounce", file ?? "-", 50);
  if (raw.length === 0) throw new Refusal("invalid", "The mail is empty.", { fix });
  if (raw.toString("hex", 0, 4) === "d0cf11e0") throw new Refusal("invalid", "That is an Outlook .msg file.", { fix });

  const outbox = apiClient(context, "operator");
  const body = { content: raw.toString("base64", 0, reportBytesRead) };
  let report = await outbox.request<HandedInReport>({ method: "POST", path: "/v1/reports", body });
  for (const deadline = performance.now() + wait; !report.findings && performance.now() < deadline; ) {
    await sleep(100);
    report = await outbox.request<HandedInReport>({ method: "GET", path: `/v1/reports/${report.id}` });
  }
  print(context, report, () => findingLines(report.findings));
  // A mail server that pipes its mail here would answer any other status with a bounce of its own.
  return exit.done;
}

function findingLines(findings: Findings | null): Line[] {
  if (!findings) return ["Stored. No relay has judged it yet; the next one that runs will."];
  const rows = findings.recipients.map(({ address, event, state, suppressed, reason }) => [
    stateLabel(state),
    address,
    suppressed ? "suppressed" : "not suppressed",
    reason?.message ?? (event === "underway" ? "It is still on its way." : ""),
  ]);
  return [conclusions[findings.result].replace("ID", findings.messageId ?? ""), ...indent(table(rows))];
}
