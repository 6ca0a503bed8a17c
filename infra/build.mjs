#!/usr/bin/env node
// Bundles the workspaces into dist/, which is all that the published package runs. Third-party packages stay outside.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { emitClientTypes } from "./client-types.mjs";
import { installDependencies } from "./setup/dependencies.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { build } = await import("esbuild").catch(() => {
  // A global install from git runs `prepare` without the development packages.
  installDependencies();
  return import("esbuild");
});
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: {
    main: "packages/cli/src/main.ts",
    client: "packages/client/src/index.ts",
    child: "packages/cli/src/child.ts",
  },
  outdir: "dist/lib",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  external: Object.keys(dependencies),
  logLevel: "warning",
});
await build({
  entryPoints: [
    { in: "packages/console/src/main.tsx", out: "console" },
    { in: "packages/console/src/styles/index.css", out: "console" },
    { in: "packages/console/src/icon.svg", out: "icon" },
  ],
  outdir: "dist/console",
  loader: { ".svg": "copy" },
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome120", "firefox121", "safari17"],
  logLevel: "warning",
  // Only parts of core that the console does not use import these, and those parts are left out.
  external: ["node:*"],
});
// As far from the bundle as it is from the source that reads it.
cpSync("packages/db/sql", "dist/sql", { recursive: true });
emitClientTypes("dist/types");
