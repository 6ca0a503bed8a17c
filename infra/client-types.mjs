import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

/** Writes the client's declarations. The workspaces are not published, so their names become relative paths. */
export function emitClientTypes(folder) {
  const compile = ["node_modules/typescript/bin/tsc", "-p", "packages/client/tsconfig.types.json", "--outDir", folder];
  execFileSync(process.execPath, compile, { stdio: "inherit" });
  for (const name of readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".d.ts"))) {
    const path = join(folder, name);
    const core = relative(dirname(path), join(folder, "core/src/index.ts"));
    const text = readFileSync(path, "utf8").replaceAll('"@outbox/core"', JSON.stringify(core));
    writeFileSync(path, text.replace(/(from "\.[^"]*)\.ts"/g, '$1.js"'));
  }
}
