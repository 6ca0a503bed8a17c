import type { Check, FullStatus, Health } from "@outbox/core";
import { apiCheck, code, databaseCheck, summarise } from "@outbox/core/health";
import { dim, indent, type Line, type Styled, table } from "./print.ts";

const labelWidth = 9;
/** So that the worst morning still fits one screen. */
const mostInFull = 3;
const mostByTitle = 3;
const mostPasses = 8;

function healthLabel(health: Health): Styled {
  return {
    text: health.toUpperCase().padEnd(labelWidth),
    style: health === "ok" ? "green" : health === "failing" ? "red" : "yellow",
  };
}

export function checkLines({ status, advice, title, found, details = [], next }: Check): Line[] {
  const label: Styled = advice ? { text: "NOTE".padEnd(labelWidth), style: "yellow" } : healthLabel(status);
  const more = [found, ...details, next].filter((line) => line !== undefined);
  return [[label, title], ...more.map((line) => `${" ".repeat(labelWidth)}${line}`)];
}

type Verdict = Pick<FullStatus, "health" | "checks" | "sandbox">;

/** When there are no figures to be had, the one check says why. */
export function outageStatus({ message }: Error): Verdict {
  const check = message.includes("The database is not answering")
    ? databaseCheck("The API is up, and gets no answer from Postgres.")
    : apiCheck(code(message));
  return { health: check.status, checks: [check] };
}

export function statusLines(status: Verdict | FullStatus, all: boolean): Line[] {
  const { health, checks, sandbox } = status;
  const findings = (["failing", "unknown"] as const).flatMap((worst) =>
    checks.filter((check) => check.status === worst),
  );
  const advice = checks.filter((check) => check.advice);
  const passed = checks.filter((check) => check.status === "ok" && !check.advice);
  const body = all
    ? [...findings, ...advice, ...passed].flatMap(checkLines)
    : [...abridged(findings), ...advice.flatMap(checkLines), ...passedLines(passed, findings.length)];
  return [
    [healthLabel(health), sandbox ? "Agent Outbox (sandbox)" : "Agent Outbox"],
    "",
    ...indent(body),
    ...("counts" in status ? ["", ...indent(table(summarise(status).map(([label, text]) => [dim(label), text])))] : []),
  ];
}

function abridged(findings: Check[]): Line[] {
  const shown = findings.slice(0, mostInFull + mostByTitle);
  const lines = shown.flatMap((check, index) =>
    checkLines({ ...check, details: findings.length === 1 ? check.details : [] }).slice(
      0,
      index < mostInFull ? undefined : 1,
    ),
  );
  const more = findings.length > shown.length ? `and ${findings.length - shown.length} more. ` : "";
  return findings.length > 1 ? [...lines, dim(`${" ".repeat(labelWidth)}${more}In full: outbox status --all`)] : lines;
}

function passedLines(passed: Check[], findings: number): Line[] {
  const fit = passed.length <= 1 || (findings <= 1 && passed.length <= mostPasses);
  return fit ? passed.flatMap(checkLines) : [[healthLabel("ok"), `${passed.length} checks pass`]];
}
