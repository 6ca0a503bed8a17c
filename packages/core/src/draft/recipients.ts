import type { Channel, Envelope, Mailbox } from "../message.ts";
import { limits } from "./limits.ts";
import { named, parseMailbox, parseMailboxes } from "./mailbox.ts";
import { parsePhoneNumber } from "./phone.ts";
import { invalid } from "./refusals.ts";
import type { AddressInput, DraftInput } from "./schema.ts";
import { isBlank, requireLength } from "./strings.ts";

type Addressing = Pick<Envelope, "to" | "cc" | "bcc" | "replyTo">;

const longestList = 50_000;

/** One address or number, spelt as the database matches people. */
export function parseRecipient(text: string, field = "recipient"): string {
  if (looksLikeNumber(text)) return parsePhoneNumber(text, field);
  return parseMailbox(text, field).address.toLowerCase();
}

export function inferChannel(to: DraftInput["to"]): Channel {
  return entriesOf("to", to).every((entry) => looksLikeNumber(addressOf(entry))) ? "sms" : "email";
}

/** Someone who is listed twice stays in the first and most visible place, and gets one copy. */
export function parseMailAddressing(input: DraftInput): Addressing {
  const recipients = new Set<string>();
  const addressing: Addressing = { to: unseenMailboxes("to", input.to, recipients) };
  if (addressing.to.length === 0) throw invalid("to", "has no address", "Write ana@example.com.");
  for (const field of ["cc", "bcc", "replyTo"] as const) {
    const typed = input[field];
    const mailboxes = typed ? unseenMailboxes(field, typed, field === "replyTo" ? new Set() : recipients) : [];
    if (mailboxes.length > 0) addressing[field] = mailboxes;
  }
  return addressing;
}

export function parseSmsRecipient(to: DraftInput["to"]): string {
  const typed = entriesOf("to", to).flatMap((entry) => addressOf(entry).split(/[,;](?!ext)/i, limits.recipients));
  const [number, another] = new Set(typed.filter((text) => !isBlank(text)).map((text) => parsePhoneNumber(text, "to")));
  if (!number || another) throw invalid("to", "must be exactly one number", "Make one draft for each number.");
  return number;
}

function looksLikeNumber(text: string): boolean {
  return !/[@＠]|mailto:/i.test(text) && /\p{Nd}{2}/u.test(text);
}

function addressOf(entry: AddressInput): string {
  return typeof entry === "string" ? entry : entry.address;
}

function unseenMailboxes(field: string, typed: DraftInput["to"], seen: Set<string>): Mailbox[] {
  const unseen: Mailbox[] = [];
  for (const entry of entriesOf(field, typed)) {
    for (const mailbox of typeof entry === "string" ? parseMailboxes(field, entry) : [fromObject(field, entry)]) {
      const person = mailbox.address.toLowerCase();
      if (!seen.has(person)) unseen.push(mailbox);
      if (seen.add(person).size > limits.recipients) {
        throw invalid(field, `takes the mail past ${limits.recipients} addresses`, "Split it into several drafts.");
      }
    }
  }
  return unseen;
}

function fromObject(field: string, { address, name }: Exclude<AddressInput, string>): Mailbox {
  const mailbox = parseMailbox(address, field);
  return name ? named(field, mailbox.address, name) : mailbox;
}

function entriesOf(field: string, typed: DraftInput["to"]): AddressInput[] {
  const entries = Array.isArray(typed) ? typed : [typed];
  requireLength(
    field,
    entries.reduce<string>((all, entry) => all + addressOf(entry), ""),
    longestList,
  );
  return entries.flatMap<AddressInput>((entry) => (typeof entry === "string" ? unwrapList(entry.trim()) : entry));
}

/** Models often send a list as a string: in JSON, or as Python prints it. */
function unwrapList(text: string): string[] {
  if (!text.startsWith("[") || !text.endsWith("]")) return [text];
  try {
    const items: unknown[] = JSON.parse(text);
    if (items.every((item) => typeof item === "string")) return items;
  } catch {
    // Not JSON: its commas and quotes are read like those of any typed list.
  }
  return [text.slice(1, -1)];
}
