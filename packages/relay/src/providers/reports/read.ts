import { createHash } from "node:crypto";
import type { MailReport, ReportEntry } from "@outbox/core/receipts";
import { failure } from "./classify.ts";
import { Fields, untyped } from "./fields.ts";
import { explanationsByAddress, readAddress, splitAtOriginal } from "./prose.ts";

/** All that `mayBeReport` looks at. */
export const tellingHeaders = ["content-type", "from", "return-path", "x-failed-recipients"];

const daemons = /(^|[\s<"])(mailer-daemon|postmaster|microsoftexchange\w*)(@|>|$| )/i;
const feedbackLoops = /(^|[\s<"])(complaints@|staff@hotmail\.com)/i;
/** Anyone can mail us something that looks like a report, so the work on one is bounded. */
const mostCharacters = 50_000;
const mostEntries = 200;

export function mayBeReport(head: Fields): boolean {
  return (
    /^multipart\/report\b/i.test(head.get("content-type")) ||
    head.get("return-path") === "<>" ||
    feedbackLoops.test(head.get("from")) ||
    isFromDaemon(head)
  );
}

function isFromDaemon(head: Fields): boolean {
  return daemons.test(head.get("from")) || head.get("x-failed-recipients") !== "";
}

/**
 * Reads a delivery report (RFC 3464), a complaint (RFC 5965), or a bounce in plain text. Gives nothing for any other
 * mail, such as an auto-reply. An operator may hand one in as the attachment of a forwarded mail.
 */
export async function readReport(raw: Buffer, { mayBeForwarded = false } = {}): Promise<MailReport | undefined> {
  const { default: PostalMime } = await import("postal-mime");
  const source = asSent(raw);
  // What cannot be parsed is no report, and must not hold up those behind it.
  const mail = await PostalMime.parse(source, { forceRfc822Attachments: true }).catch(() => undefined);
  if (!mail) return undefined;
  const part = (type: RegExp, name?: RegExp): Buffer | undefined => {
    const content = mail.attachments.find((one) => type.test(one.mimeType) || name?.test(one.filename ?? ""))?.content;
    return content === undefined ? undefined : Buffer.from(content as ArrayBuffer);
  };
  const head = new Fields(source.toString());
  const attached = part(/^message\/(rfc822|global)(-headers)?$|^text\/rfc822-headers?$/, /\.eml$/i);
  const [explanation, quoted] = splitAtOriginal(mail.text?.slice(0, mostCharacters) ?? "");
  const original = new Fields(attached?.toString() ?? quoted);
  const status = part(/^message\/(global-)?delivery-status$/)?.toString();
  const feedback = part(/^message\/feedback-report$/)?.toString();
  const entries = status
    ? deliveryEntries(status, explanation)
    : feedback || original.get("x-hmxmroriginalrecipient")
      ? complaintEntries(new Fields(feedback ?? "Feedback-Type: abuse"), original)
      : plainEntries(head, explanation);
  if (entries.length === 0) return mayBeForwarded && attached ? readReport(attached) : undefined;

  const names = ["message-id", "x-google-original-message-id", "x-microsoft-original-message-id"];
  const quotedIds = idsIn([
    ...names.map((name) => original.get(name)),
    new Fields(status ?? "").get("x-original-message-id"),
  ]);
  // Not References: that also names the thread's earlier mails, which did arrive.
  const messageIds = quotedIds.length > 0 ? quotedIds : idsIn([head.get("in-reply-to")]);
  const identity = JSON.stringify([head.get("message-id"), head.get("date"), entries]);
  return {
    fingerprint: createHash("sha256").update(identity).digest("hex"),
    messageIds,
    entries: entries.slice(0, mostEntries),
  };
}

/** Undoes what saving does: a byte order mark, UTF-16 from PowerShell's `>`, bare CRs, or the first line of an mbox. */
function asSent(raw: Buffer): Buffer {
  const bytes = raw[0] === 0xff && raw[1] === 0xfe ? Buffer.from(raw.toString("utf16le")) : raw;
  const text = bytes.toString("latin1").replace(/\r\r?\n|\r/g, "\r\n");
  return Buffer.from(text.replace(/^(\xef\xbb\xbf)?\s*(From [^\n]*\n)?/, ""), "latin1");
}

function idsIn(values: string[]): string[] {
  return values.flatMap((value) => /<[!-;=?-~]{3,300}>|^[!-;=?-~]{3,300}$/.exec(value)?.[0] ?? []);
}

function deliveryEntries(status: string, explanation: string): ReportEntry[] {
  const explained = explanationsByAddress(explanation);
  return status.split(/\r?\n[ \t]*\r?\n/).flatMap((block): ReportEntry[] => {
    const fields = new Fields(block);
    const addresses = ["original-recipient", "final-recipient"].flatMap((name) => fields.all(name)).map(readAddress);
    const action = /^\w+/.exec(fields.get("action"))?.[0].toLowerCase();
    if (addresses.length === 0 || !action) return [];
    if (action !== "failed") {
      return [{ addresses, event: action === "delivered" ? "delivered" : "underway", suppresses: false }];
    }
    const forPeople = addresses.map((one) => explained.get(one)).find(Boolean);
    return [failure(addresses, fields.get("status"), untyped(fields.get("diagnostic-code")), forPeople)];
  });
}

function complaintEntries(feedback: Fields, original: Fields): ReportEntry[] {
  // The same format carries DMARC failures, and "this is not spam".
  const type = /^(abuse|fraud|virus|other|opt-out)\b/i.exec(feedback.get("feedback-type"))?.[0].toLowerCase();
  if (!type) return [];
  const named = [
    ...feedback.all("original-rcpt-to"),
    ...feedback.all("removal-recipient"),
    ...original.all("x-hmxmroriginalrecipient"),
  ];
  const reason = { code: "complaint", message: `The recipient complained about a mail (${type}).` };
  const people = [...new Set(named.map(readAddress))].map((address) => [address]);
  return (people.length > 0 ? people : [[]]).map((addresses) => ({
    addresses,
    event: "complaint",
    reason,
    suppresses: true,
  }));
}

/** Anyone's auto-reply can read like a bounce, so prose counts only from a mail system. */
function plainEntries(head: Fields, explanation: string): ReportEntry[] {
  if (!isFromDaemon(head)) return [];
  const explained = explanationsByAddress(explanation);
  const listed = head.all("x-failed-recipients").flatMap((line) => line.split(",").map(readAddress));
  if (listed.length > 0) {
    const diagnosis = (address: string): string => explained.get(address) || (listed.length === 1 ? explanation : "");
    return listed.map((address) => failure([address], "", diagnosis(address)));
  }
  const words = explanation.replace(/\s+/g, " ");
  if (
    /not yet been delivered|(is|been) delayed|will (be )?(retr|continue|keep trying)|warning (message )?only/i.test(
      words,
    )
  ) {
    return [...explained.keys()].map((address) => ({ addresses: [address], event: "underway", suppresses: false }));
  }
  if (!/permanent (error|failure)|could ?n[o']t be delivered|delivery has failed|unable to deliver/i.test(words))
    return [];
  return [...explained].map(([address, diagnosis]) => failure([address], "", diagnosis));
}
