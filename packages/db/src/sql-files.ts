import { readdirSync, readFileSync } from "node:fs";

// The build keeps this distance between the bundle and its copy of the folder.
const sqlFolder = new URL("../sql/", import.meta.url);

function numbered(folder: string): string[] {
  return readdirSync(new URL(folder, sqlFolder))
    .filter((name) => /^\d+_/.test(name))
    .sort();
}

/** A folder's numbered SQL files, as one script. */
export function readSql(folder: string): string {
  return numbered(folder)
    .filter((name) => name.endsWith(".sql"))
    .map((name) => readFileSync(new URL(`${folder}/${name}`, sqlFolder), "utf8"))
    .join("\n");
}

/** Each version of the schema is a numbered folder. */
export const migrations: { version: number; name: string }[] = numbered("migrations").map((name) => ({
  version: Number.parseInt(name, 10),
  name,
}));
