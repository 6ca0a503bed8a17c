import { formatDuration } from "@outbox/core";
import type { ComponentChildren, VNode } from "preact";

const tones = {
  good: ["ok", "sent", "delivered", "complete"],
  bad: [
    "failing",
    "dead",
    "bounced",
    "open",
    "failed",
    "assertion_failed",
    "ghost",
    "overdue",
    "abandoned",
    "halted",
    "denied",
  ],
  warn: [
    "unknown",
    "unconfirmed",
    "blocked",
    "held",
    "retrying",
    "late",
    "stuck",
    "paused",
    "partial",
    "unverified",
    "uncertain",
  ],
  info: ["draft", "queued", "sending", "running"],
};

/** The class that colours a state or a verdict. */
export function toneOf(word: string): string {
  return Object.entries(tones).find(([, words]) => words.includes(word))?.[0] ?? "";
}

export function Badge({ of, children }: { of: string; children?: ComponentChildren }): VNode {
  return <span class={`badge ${toneOf(of)}`}>{children ?? of}</span>;
}

/** Checks and explanations put commands and outside words between backticks. */
export function Prose({ text }: { text: string }): VNode {
  return <>{text.split("`").map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}</>;
}

export function Time({ at, exact = false }: { at: string; exact?: boolean }): VNode {
  const full = new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
  const ageMs = Date.now() - Date.parse(at);
  const span = formatDuration(Math.abs(ageMs));
  const relative = Math.abs(ageMs) < 5000 ? "just now" : ageMs > 0 ? `${span} ago` : `in ${span}`;
  return (
    <time dateTime={at} title={exact ? at : full}>
      {exact ? full : relative}
    </time>
  );
}
