import type { Mailbox } from "@outbox/core";
import { encodeWord, foldLines, quoteString } from "nodemailer/lib/mime-funcs";

export const lineLength = 76;
// Leaves room for a header's name on the same line.
const encodedWordLength = 64;

// Beside non-ASCII: what a reader would decode, spaces that unfolding may merge, and a word too long to fold.
const needsEncoding = /[^ -~]|=\?| {2}|(?<![^ ])[^ ]{66}/;

export function header(name: string, value: string): string {
  const line = `${name}: ${value}`;
  return `${line.length > lineLength ? foldLines(line, lineLength) : line}\r\n`;
}

export function textHeader(name: string, text: string): string {
  return header(name, needsEncoding.test(text) ? encodedWords(text) : text);
}

export function addressHeader(name: string, mailboxes: Mailbox[]): string {
  return header(name, mailboxes.map(formatMailbox).join(", "));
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
