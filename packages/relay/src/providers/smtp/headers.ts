import type { Mailbox } from "@outbox/core";
import { buildHeaderParam, encodeWord, foldLines, quoteString } from "nodemailer/lib/mime-funcs";

export const lineLength = 76;
// Leaves room for a header's name on the same line.
const encodedWordLength = 64;
const filenameSectionLength = 60;

// Beside non-ASCII: what a reader would decode, spaces that unfolding may merge, and a word too long to fold.
const needsEncoding = /[^ -~]|=\?| {2}|(?<![^ ])[^ ]{66}/;

function header(name: string, value: string): string {
  const line = `${name}: ${value}`;
  return `${line.length > lineLength ? foldLines(line, lineLength) : line}\r\n`;
}

export function textHeader(name: string, text: string): string {
  return header(name, needsEncoding.test(text) ? encodedWords(text) : text);
}

export function addressHeader(name: string, mailboxes: Mailbox[]): string {
  return header(name, mailboxes.map(formatMailbox).join(", "));
}

/** Each section of the filename (RFC 2231) has its own line, since a fold inside quotes can change its spaces. */
export function filenameHeader(name: string, value: string, parameter: string, filename: string): string {
  const sections = buildHeaderParam(parameter, filename, filenameSectionLength).map(
    (section) => `;\r\n ${section.key}=${section.key.endsWith("*") ? section.value : quoteString(section.value)}`,
  );
  return `${name}: ${value}${sections.join("")}\r\n`;
}

function formatMailbox({ address, name }: Mailbox): string {
  if (!name) return address;
  if (needsEncoding.test(name)) return `${encodedWords(name)} <${address}>`;
  return `${/^[\w ]+$/.test(name) ? name : quoteString(name)} <${address}>`;
}

export function isMostlyAscii(text: string): boolean {
  return Buffer.byteLength(text) < text.length * 1.2;
}

function encodedWords(text: string): string {
  return encodeWord(text, isMostlyAscii(text) ? "Q" : "B", encodedWordLength);
}
