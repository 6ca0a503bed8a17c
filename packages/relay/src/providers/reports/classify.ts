import { oneLine } from "@outbox/core";
import type { ReportEntry } from "@outbox/core/receipts";

/** The first match wins. Each is tried on the status code (RFC 3463) followed by the server's words. */
const causes: [code: string, matches: RegExp][] = [
  ["mailbox_full", /^\d\.2\.2 |quota|(mailbox|inbox|disk) (is )?full|out of storage|insufficient (system )?storage/i],
  ["delivery_expired", /^4\.|^5\.4\.(7|300) |retry timeout|message expired/i],
  ["too_large", /^5\.(3\.4|2\.3) /],
  ["content_refused", /^5\.6\./],
  // What is wrong with us, or with our pace, says nothing against the address.
  ["policy_refused", /^5\.7\.|^5\.1\.[78] |sender (address|verify|domain)|\bspam|b(lock|lack) ?list|at a rate/i],
  ["hard_bounce", /^5\.(1\.([1236]|10)|2\.1|4\.(4|310)) |^5\.4\.1 .*recipient address rejected/i],
  // Exim and older servers give only 5.0.0, or no code at all.
  ["hard_bounce", /(user|recipient|mailbox|address) (is )?(unknown|not found|unavailable|disabled)|unroute?able/i],
  ["hard_bounce", /(unknown|invalid|no such) (user|recipient|mailbox|address)|(does not|doesn't) exist|no mailbox/i],
];

const statusCode = /(?<![\d.])[45]\.\d{1,3}\.\d{1,3}(?!\.?\d)/g;

/** Only a failure that is certainly about the address suppresses it. */
export function failure(addresses: string[], status: string, diagnosis: string): ReportEntry {
  const message = oneLine(diagnosis.replace(/\s+/g, " "));
  const codes = `${status} ${message}`.match(statusCode) ?? [];
  // A relay's own status is often vaguer than the reply that it quotes.
  const exact = codes.find((code) => !code.endsWith(".0")) ?? codes[0] ?? "5.0.0";
  // Servers quote the recipient, and a mail to quota@ must not read as a full mailbox.
  const words = message.replace(/[^\s<]{1,64}@[^\s>]+|https?:\S+/g, "");
  const [code] = causes.find(([, matches]) => matches.test(`${exact} ${words}`)) ?? ["undelivered"];
  return {
    addresses,
    event: "failed",
    reason: { code, message: message || `Returned with status ${exact}.` },
    suppresses: code === "hard_bounce",
  };
}
