import type { SmtpFault, SmtpReply } from "./types.ts";
import { ConnectionOver, type Wire } from "./wire.ts";

const closingCodes = new Set([221, 421]);

export function reply(code: number, text: string): SmtpReply {
  return { kind: "reply", code, text };
}

export function isPositive(answer: SmtpFault): boolean {
  return answer.kind === "reply" && answer.code < 400;
}

/** Throws `ConnectionOver` when nothing can follow the answer. */
export function sendAnswer(wire: Wire, answer: SmtpFault): void {
  switch (answer.kind) {
    case "garbage":
      wire.writeLine(answer.text ?? "sandbox garbage");
      return;
    case "reply":
      answer.text.split(/\r?\n/).forEach((line, index, lines) => {
        wire.writeLine(`${answer.code}${index < lines.length - 1 ? "-" : " "}${line}`);
      });
      if (!closingCodes.has(answer.code)) return;
      wire.close();
      break;
    default:
      wire[answer.kind]();
  }
  throw new ConnectionOver();
}
