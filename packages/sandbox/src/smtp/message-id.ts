const messageIdHeader = /^Message-ID:[ \t]*(?:\r\n[ \t]+)?(\S+)/im;

/** Looks at the headers only, since a body may quote another mail's. */
export function findMessageId(raw: Buffer): string | undefined {
  const headersEnd = raw.indexOf("\r\n\r\n");
  const match = messageIdHeader.exec(raw.toString("utf8", 0, headersEnd === -1 ? raw.length : headersEnd));
  // A slice would keep all the headers in memory for as long as someone keeps the id.
  return match ? structuredClone(match[1]) : undefined;
}
