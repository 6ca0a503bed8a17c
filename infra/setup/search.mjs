import { join } from "node:path";
import { repository } from "./dependencies.mjs";

/** The product's own search for programs, compiled in memory because nothing is built yet. */
export async function loadSearch() {
  // Imported late: on a fresh clone esbuild arrives with npm ci.
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    entryPoints: [join(repository, "packages/cluster/src/programs/index.ts")],
    bundle: true,
    platform: "node",
    format: "esm",
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}
