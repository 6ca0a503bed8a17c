import type { Check, Health, Status } from "@outbox/core";
import { indent, type Line, type Styled } from "./print.ts";

function healthLabel(health: Health): Styled {
  return {
    text: health.toUpperCase().padEnd(9),
    style: health === "ok" ? "green" : health === "failing" ? "red" : "yellow",
  };
}

export function checkLines({ status, title, found, details = [], next }: Check): Line[] {
  const more = [found, ...details, next].filter((line) => line !== undefined);
  return [[healthLabel(status), title], ...more.map((line) => `${" ".repeat(9)}${line}`)];
}

export function statusLines({ health, counts, checks, sandbox }: Status): Line[] {
  const totals = Object.entries(counts).flatMap(([state, count]) => (count > 0 ? `${count} ${state}` : []));
  const worstFirst = checks.toSorted((a, b) => Number(a.status === "ok") - Number(b.status === "ok"));
  return [
    [healthLabel(health), sandbox ? "Agent Outbox (sandbox)" : "Agent Outbox"],
    "",
    ...indent(worstFirst.flatMap(checkLines)),
    "",
    `Messages: ${totals.join(", ") || "none yet"}`,
  ];
}
