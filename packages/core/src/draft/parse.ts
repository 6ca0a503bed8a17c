import type { Body, Draft, Envelope } from "../message.ts";
import { parseAttachments } from "./attachments.ts";
import { parseInstant } from "./instant.ts";
import { limits } from "./limits.ts";
import { checkMetadata } from "./metadata.ts";
import { inferChannel, parseMailAddressing, parseSmsRecipient } from "./recipients.ts";
import { invalid, tooLarge } from "./refusals.ts";
import type { DraftInput } from "./schema.ts";
import { countSegments } from "./segments.ts";
import { parseShape } from "./shape.ts";
import { isBlank, parseLine, requireLength, requireStorable } from "./strings.ts";
import { parseThread } from "./thread.ts";

type Content = Pick<Draft, "recipients" | "envelope" | "body">;

const mailOnlyFields = ["cc", "bcc", "replyTo", "subject", "html", "attachments", "inReplyTo", "references"] as const;

/** Validates and normalises a draft, or throws a `Refusal` that names the field and the fix. It reads no clock. */
export function parseDraft(typed: unknown): Draft {
  const input = parseShape(typed);
  const channel = input.channel ?? inferChannel(input.to);
  const { recipients, envelope, body } = channel === "sms" ? parseSms(input) : parseMail(input);
  const draft: Draft = {
    channel,
    recipients,
    envelope,
    body,
    kind: input.kind ? parseLine("kind", input.kind, limits.kindLength).toLowerCase() : "general",
    hold: input.hold ?? false,
    source: input.source ?? "system",
  };
  if (input.priority) draft.priority = input.priority;
  if (input.key) draft.key = parseLine("key", input.key, limits.keyLength);
  if (input.account) draft.account = parseLine("account", input.account, limits.accountLength).toLowerCase();
  if (input.run) draft.run = parseLine("run", input.run, limits.runLength);
  if (input.sendAt) draft.sendAt = parseInstant("sendAt", input.sendAt);
  if (input.expiresAt) draft.expiresAt = parseInstant("expiresAt", input.expiresAt);
  if (draft.sendAt && draft.expiresAt && draft.expiresAt <= draft.sendAt) {
    throw invalid("expiresAt", "is not after sendAt", "Set a later time, or leave it out.");
  }
  if (input.metadata !== undefined) {
    checkMetadata(input.metadata);
    draft.metadata = input.metadata;
  }
  return draft;
}

function parseSms(input: DraftInput): Content {
  const address = parseSmsRecipient(input.to);
  const misplaced = mailOnlyFields.find((field) => input[field]);
  if (misplaced) throw invalid(misplaced, "is only for mail", "Remove it: a text has one number in to, and text.");
  const { text } = input;
  if (!text) throw invalid("text", "is empty", "Write the message in text.");
  requireLength("text", text, limits.smsLength);
  requireStorable("text", text);
  return { recipients: [address], envelope: { to: [{ address }], segments: countSegments(text) }, body: { text } };
}

/** Such as `<p></p>`: the frame of a template that was never filled. */
function showsNothing(html: string): boolean {
  return (
    html.length < 2000 && isBlank(html.replace(/<\/?(?:!doctype|html|head|body|div|span|p|br)\b[^<>]*>|&nbsp;/gi, ""))
  );
}

function parseMail(input: DraftInput): Content {
  const envelope: Envelope = Object.assign(parseMailAddressing(input), parseThread(input));
  if (input.subject) envelope.subject = parseLine("subject", input.subject, limits.subjectLength);
  if (!input.text && !input.attachments && showsNothing(input.html ?? "")) {
    throw invalid("text", "is empty, and no html or attachment shows anything", "Write the message in text or html.");
  }

  const body: Body = {};
  let room: number = limits.mailBytes;
  for (const field of ["text", "html"] as const) {
    const content = input[field];
    if (!content) continue;
    room -= Buffer.byteLength(content);
    if (room < 0) throw tooLarge(field);
    requireStorable(field, content);
    body[field] = content;
  }
  if (input.attachments) {
    const attachments = parseAttachments(input.attachments, room);
    envelope.attachments = attachments.map(({ filename, contentType, size }) => ({ filename, contentType, size }));
    body.attachments = attachments.map(({ content }) => content);
  }

  const recipients = envelope.to.concat(envelope.cc ?? [], envelope.bcc ?? []).map(({ address }) => address);
  return { recipients, envelope, body };
}
