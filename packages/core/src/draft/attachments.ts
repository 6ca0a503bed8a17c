import { detectMimeType } from "nodemailer/lib/mime-funcs";
import { limits } from "./limits.ts";
import { invalid, shown, tooLarge } from "./refusals.ts";
import type { AttachmentInput } from "./schema.ts";
import { parseLine, withoutInvisibleMarks } from "./strings.ts";

interface Attachment {
  filename: string;
  contentType: string;
  size: number;
  content: string;
}

const mediaType = /^[a-z0-9][\w!#$&^.+-]*\/[a-z0-9][\w!#$&^.+-]*$/i;
const parameter = /^[a-z][\w-]*=(?:[\w.+-]+|"[\w.+/:, -]+")$/i;
// A short path without a dot can be valid base64 by chance.
const commonPath = /^\/(?:tmp|home|etc|var|usr|mnt|opt|root|data|app|Users)\/.{0,255}$/;

/** `room` is how many bytes the mail has left. */
export function parseAttachments(inputs: AttachmentInput[], room: number): Attachment[] {
  let left = room;
  return inputs.map((input, index) => {
    const field = `attachments[${index}]`;
    const filename = parseFilename(`${field}.filename`, input.filename);
    const contentType = parseContentType(`${field}.contentType`, input.contentType?.trim() || detectMimeType(filename));
    const { content, size } = parseContent(`${field}.content`, input.content, left);
    left -= size;
    return { filename, contentType, size, content };
  });
}

function parseFilename(field: string, typed: string): string {
  // Direction marks can disguise a file's extension.
  const filename = withoutInvisibleMarks(parseLine(field, typed, limits.filenameLength)).trim();
  if (/^\.*$|[/\\]/.test(filename)) {
    throw invalid(
      field,
      `is ${shown(typed)}, which is not a file's name`,
      "Give a name with no folder, as report.pdf.",
    );
  }
  return filename;
}

function parseContentType(field: string, typed: string): string {
  const [type = "", ...parameters] = parseLine(field, typed, limits.contentTypeLength)
    .split(";")
    .map((part) => part.trim())
    // The name is written from the filename, so that the two cannot disagree.
    .filter((part) => part && !/^name=/i.test(part));
  if (!mediaType.test(type) || !parameters.every((part) => parameter.test(part))) {
    throw invalid(
      field,
      `is ${shown(typed)}, which is not a media type`,
      "Write it as application/pdf, or leave it out.",
    );
  }
  // RFC 2045 forbids base64 for these types. As plain bytes the file arrives intact, and opens by its extension.
  if (/^(?:multipart|message)\//i.test(type)) return "application/octet-stream";
  return [type.toLowerCase(), ...parameters].join("; ");
}

function parseContent(field: string, typed: string, room: number): { content: string; size: number } {
  // Base64 with its line breaks is well under twice the size of what it holds.
  if (typed.length > 2 * limits.mailBytes) throw tooLarge(field);
  const content = (typed.includes("\n") ? typed.replace(/\r?\n/g, "") : typed).trim();
  const size = Buffer.byteLength(content, "base64");
  if (size > room) throw tooLarge(field);
  const fix = "Give the file's bytes in standard, padded base64: not plain text, a path, a URL or a data: prefix.";
  if (content === "") throw invalid(field, "is empty", fix);
  // Node's decoder skips what it cannot read, so only a round trip shows that nothing was lost.
  if (commonPath.test(content) || Buffer.from(content, "base64").toString("base64") !== content) {
    throw invalid(field, "is not base64", fix);
  }
  return { content, size };
}
