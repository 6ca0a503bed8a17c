import * as quotedPrintable from "nodemailer/lib/qp";
import { filenameHeader, isMostlyAscii, lineLength } from "./headers.ts";

/** A MIME entity from its headers on, in pieces, so that large content is not copied at each level. */
export type Part = (string | Buffer)[];

// Neither base64 nor quoted-printable can produce "=_", and text that holds a delimiter is always encoded.
const boundaryPrefix = "=_outbox_";
const notSevenBit = /[^\t\r\n -~]/;

export function textPart(subtype: "plain" | "html", text: string): Part {
  const head = (encoding: string): string =>
    `Content-Type: text/${subtype}; charset=utf-8\r\nContent-Transfer-Encoding: ${encoding}\r\n\r\n`;
  const lines = text.split(/\r\n?|\n/);
  const canonical = lines.join("\r\n");
  if (lines.every((line) => line.length <= lineLength) && !notSevenBit.test(text) && !text.includes(boundaryPrefix)) {
    return [head("7bit") + canonical];
  }
  if (isMostlyAscii(text)) {
    return [head("quoted-printable") + quotedPrintable.wrap(quotedPrintable.encode(canonical), lineLength)];
  }
  return [head("base64"), wrapBase64(Buffer.from(canonical).toString("base64"))];
}

export function attachmentPart(filename: string, contentType: string, base64: string): Part {
  return [
    filenameHeader("Content-Type", contentType, "name", filename) +
      filenameHeader("Content-Disposition", "attachment", "filename", filename) +
      "Content-Transfer-Encoding: base64\r\n\r\n",
    wrapBase64(base64),
  ];
}

export function multipart(subtype: "alternative" | "mixed", parts: Part[]): Part {
  const boundary = boundaryPrefix + subtype;
  return [
    `Content-Type: multipart/${subtype}; boundary="${boundary}"\r\n`,
    ...parts.flatMap((part) => [`\r\n--${boundary}\r\n`, ...part]),
    `\r\n--${boundary}--\r\n`,
  ];
}

/** Spreads the lines out inside one buffer. nodemailer's `wrap` builds strings, at several times the cost. */
function wrapBase64(base64: string): Buffer {
  const breaks = Math.max(0, Math.ceil(base64.length / lineLength) - 1);
  const wrapped = Buffer.allocUnsafe(base64.length + 2 * breaks);
  wrapped.write(base64, "latin1");
  for (let line = breaks; line > 0; line--) {
    const from = line * lineLength;
    const to = from + 2 * line;
    wrapped.copyWithin(to, from, from + lineLength);
    wrapped[to - 2] = 0x0d;
    wrapped[to - 1] = 0x0a;
  }
  return wrapped;
}
