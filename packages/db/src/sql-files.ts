import { readdirSync, readFileSync } from "node:fs";

// The build keeps this distance between the bundle and its copy of the folder.
const sqlFolder = new URL("../sql/", import.meta.url);

export interface SqlFile {
  number: number;
  name: string;
  read(): string;
}

export function sqlFiles(folder: "migrations" | "routines"): SqlFile[] {
  return readdirSync(new URL(folder, sqlFolder))
    .filter((name) => /^\d+_.*\.sql$/.test(name))
    .sort()
    .map((name) => ({
      number: Number.parseInt(name, 10),
      name,
      read: () => readFileSync(new URL(`${folder}/${name}`, sqlFolder), "utf8"),
    }));
}
