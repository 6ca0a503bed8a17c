import { oneLine } from "@outbox/core";
import type { ReportEntry } from "@outbox/core/receipts";

/** The first match wins. Each is tried on the status code (RFC 3463) followed by the server's words. */
const causes: [code: string, matches: RegExp][] = [
  // What is wrong with us, or with our pace, says nothing against the address.
  ["policy_refused", /^5\.(1\.([78]|90)|4\.5) |submission quota|sender (address|verif|domain|rejected)/i],
  ["policy_refused", /MAIL FROM/],
  ["mailbox_full", /^\d\.2\.2 |quota|(mailbox|inbox|disk) (is )?full|out of storage|insufficient (system )?storage/i],
  // Gmail may give 4.0.0 for a domain that does not exist.
  ["hard_bounce", /'mx' lookup of +responded with code NXDOMAIN/],
  // Exim gives 5.0.0 when it gives up on a 4xx.
  ["delivery_expired", /^4\.|^5\.4\.(7|300) |^\S+ 4[25]\d[ -]|retry timeout|message expired/i],
  ["too_large", /^5\.(3\.4|2\.3) /],
  ["content_refused", /^5\.6\./],
  ["policy_refused", /^5\.7\.|\bspam|b(lock|lack) ?list|at a rate/i],
  ["hard_bounce", /^5\.(1\.([1236]|10)|2\.1|4\.(4|310)) |^5\.4\.1 .*recipient address rejected/i],
  // Exim and older servers give only 5.0.0, or no code. GMX and IONOS refuse a sender with "mailbox unavailable" too.
  ["policy_refused", /\b(sender|from (address|header)|policy|blocked|reputation|relay(ing)?|SPF|DKIM|DMARC|r?DNS)\b/i],
  ["hard_bounce", /(user|recipient|mailbox|address) (is )?(unknown|not found|unavailable|disabled)|unroute?able/i],
  ["hard_bounce", /(unknown|invalid|no such) (user|recipient|mailbox|address)|(does not|doesn't) exist|no mailbox/i],
];

/** Addresses, links and host names. A mail to quota@, or refused by spam1.example.net, is not about either. */
const names = /[^\s<]{1,64}@[^\s>]+|https?:\S+|(?<![\w.-])[\w-]+(\.[\w-]+)*\.[a-z]{2,}\b/gi;
const statusCode = /(?<![\d.])[45]\.\d{1,3}\.\d{1,3}(?!\.?\d)/g;

/** Only a failure that is certainly about the address suppresses it. `explanation` is from the part for people. */
export function failure(addresses: string[], status: string, diagnosis: string, explanation = ""): ReportEntry {
  const said = oneLine((diagnosis || explanation).replace(/\s+/g, " "), 2000);
  const message = oneLine(said);
  const codes = `${status} ${said}`.match(statusCode) ?? [];
  // A relay's own status is often vaguer than the reply that it quotes.
  const exact = codes.find((code) => !/\.0(\.|$)/.test(code)) ?? codes[0] ?? "5.0.0";
  // Only the explanation tells which command was refused, and whether Exim gave up.
  const words = [said.replace(names, ""), ...(explanation.match(/MAIL FROM|retry timeout/g) ?? [])].join(" ");
  const [code] = causes.find(([, matches]) => matches.test(`${exact} ${words}`)) ?? ["undelivered"];
  return {
    addresses,
    event: "failed",
    reason: { code, message: message || `Returned with status ${exact}.` },
    suppresses: code === "hard_bounce",
  };
}
