import type { FastifyReply } from "fastify";

const headers = {
  "content-security-policy":
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-dns-prefetch-control": "off",
  "cache-control": "no-store",
};

/** A browser may look up or connect to what these name before, or without, asking the content policy. */
const connectingTags = /<(?=(?:link|meta|iframe|frame|object|embed)[\s/>])/gi;

/** A draft's HTML as a page that runs no script and loads nothing. Its links ask for a window, which it may not open. */
export function sendUntrustedHtml(reply: FastifyReply, html: string): FastifyReply {
  return reply
    .headers(headers)
    .type("text/html; charset=utf-8")
    .send(`<!doctype html><base target="_blank">${html.replace(connectingTags, "<wbr data-was-")}`);
}

/** Always a download, whatever it claims to be. */
export function sendUntrustedFile(reply: FastifyReply, filename: string, content: Buffer): FastifyReply {
  const name = encodeURIComponent(filename).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return reply
    .headers({ ...headers, "content-disposition": `attachment; filename*=UTF-8''${name}` })
    .type("application/octet-stream")
    .send(content);
}
