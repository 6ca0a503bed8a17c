import type { Body, Envelope, Mailbox } from "@outbox/core";
import { addressHeader, textHeader } from "./headers.ts";
import { attachmentPart, multipart, type Part, textPart } from "./parts.ts";

export interface Mail {
  from: Mailbox;
  /** With its angle brackets. */
  messageId: string;
  date: Date;
  /** As `parseDraft` made it: addresses, Message-IDs and content types are written as they are. */
  envelope: Envelope;
  body: Body;
}

/** The whole mail, ready for DATA but for dot-stuffing. The same mail always gives the same bytes. */
export function renderMail(mail: Mail): Buffer {
  const pieces = [mailHeaders(mail), ...content(mail)];
  const last = pieces.at(-1);
  if (typeof last !== "string" || !last.endsWith("\r\n")) pieces.push("\r\n");
  return Buffer.concat(pieces.map((piece) => (typeof piece === "string" ? Buffer.from(piece) : piece)));
}

// Bcc is never written: those recipients appear only in the SMTP envelope.
function mailHeaders({ from, messageId, date, envelope }: Mail): string {
  const { to, cc, replyTo, subject, inReplyTo, references } = envelope;
  let headers = addressHeader("From", [from]) + addressHeader("To", to);
  if (cc?.length) headers += addressHeader("Cc", cc);
  if (replyTo?.length) headers += addressHeader("Reply-To", replyTo);
  if (subject) headers += textHeader("Subject", subject);
  // A lone Message-ID stays beside its header's name, where readers that match replies look for it.
  headers += `Message-ID: ${messageId}\r\n`;
  if (inReplyTo) headers += `In-Reply-To: ${inReplyTo}\r\n`;
  if (references?.length) headers += `References: ${references.join("\r\n ")}\r\n`;
  return `${headers}Date: ${date.toUTCString().replace("GMT", "+0000")}\r\nMIME-Version: 1.0\r\n`;
}

function content({ envelope, body }: Mail): Part {
  const attachments = (envelope.attachments ?? []).map(({ filename, contentType }, index) => {
    const base64 = body.attachments?.[index];
    if (base64 === undefined) throw new Error(`Attachment ${index} has no stored content.`);
    return attachmentPart(filename, contentType, base64);
  });
  const readable = readablePart(body);
  return attachments.length > 0 ? multipart("mixed", [readable, ...attachments]) : readable;
}

function readablePart({ text, html }: Body): Part {
  if (!html) return textPart("plain", text ?? "");
  return text ? multipart("alternative", [textPart("plain", text), textPart("html", html)]) : textPart("html", html);
}
