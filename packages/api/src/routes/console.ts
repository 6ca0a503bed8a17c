import { fileURLToPath } from "node:url";
import { consolePaths } from "@outbox/core/console";
import { z } from "zod";
import type { App } from "../context.ts";

/** The build puts the console's files beside the folder of the bundle. */
export const assetFolder = fileURLToPath(new URL("../console/", import.meta.url));

const pageHeaders = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-cache",
};

/** The page holds no data, so anyone may have it. It asks for a sign-in in place, which keeps the link's target. */
export function consoleRoutes(app: App): void {
  const open = { config: { for: "anyone" }, schema: { hide: true } } as const;
  for (const path of consolePaths) {
    // Relative, so that a proxy may serve the console under a path.
    const html = page(`${"../".repeat(path.split("/").length - 2)}assets`);
    app.get(path, open, (_request, reply) => reply.headers(pageHeaders).type("text/html; charset=utf-8").send(html));
  }
  app.get(
    "/assets/:file",
    { ...open, schema: { hide: true, params: z.object({ file: z.enum(["console.js", "console.css", "icon.svg"]) }) } },
    ({ params }, reply) => reply.header("x-content-type-options", "nosniff").sendFile(params.file),
  );
}

function page(assets: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="robots" content="noindex">
<title>Agent Outbox</title>
<link rel="icon" href="${assets}/icon.svg">
<link rel="stylesheet" href="${assets}/console.css">
<script type="module" src="${assets}/console.js"></script>
<body><noscript>The console needs JavaScript. The outbox command does all that it does.</noscript></body>
</html>
`;
}
