import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { readFile, rename, stat, writeFile } from "node:fs/promises";
import { homedir, hostname } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { count } from "@outbox/core/health";
import { glob } from "glob";
import type { Context } from "../context.ts";
import { makeHome } from "../home.ts";
import { type Findings, type ProbeOptions, probeName, runProbe } from "./probe.ts";

/** By absolute path. */
type Baseline = Record<string, { bytes: number; sha256: string }>;

export function probeFiles(
  context: Context,
  typed: string[],
  options: ProbeOptions & { accept?: boolean },
): Promise<number> {
  // The shell leaves ~ alone in a quoted glob.
  const globs = typed.map((pattern) => pattern.replace(/^~(?=\/|$)/, homedir));
  const name = probeName("files", options, [hostname(), ...globs.map((pattern) => resolve(pattern))]);
  const stored = join(context.home, "probes", `${name}.json`);
  return runProbe(context, "files", name, options, async () => {
    const paths = await expand(globs);
    if (options.accept) {
      const files = await measure(paths);
      const total = Object.keys(files).length;
      if (total === 0) throw new Error(`No file matches ${typed.join(" ")}, so there is nothing to accept.`);
      makeHome(dirname(stored));
      await writeFile(`${stored}.new`, JSON.stringify(files), { flush: true });
      await rename(`${stored}.new`, stored);
      return {
        problems: [],
        evidence: [`Accepted ${count(total, "file")} as the baseline.`],
        counts: { files: total },
      };
    }
    if (!existsSync(stored))
      throw new Error(
        "There is no baseline for these files. Run the same command with --accept, and with each glob in quotes.",
      );
    const baseline: Baseline = JSON.parse(await readFile(stored, "utf8"));
    return compare(baseline, await measure([...paths, ...Object.keys(baseline)]));
  });
}

/** A folder that is named outright stands for all that is in it. */
async function expand(globs: string[]): Promise<string[]> {
  const options = { absolute: true, dot: true, nodir: true } as const;
  const matches = globs.map(async (pattern) =>
    (await stat(pattern).catch(() => undefined))?.isDirectory()
      ? // A leading ** would not enter a folder that is a symbolic link.
        glob(["*", "*/**"], { ...options, cwd: pattern })
      : glob(pattern, options),
  );
  // A name such as [id].tsx also means itself.
  return [...(await Promise.all(matches)).flat(), ...globs.map((pattern) => resolve(pattern))];
}

async function measure(paths: string[]): Promise<Baseline> {
  const files: Baseline = {};
  for (const path of new Set(paths.sort())) {
    try {
      const found = await stat(path);
      if (!found.isFile()) continue;
      const hash = createHash("sha256");
      await pipeline(createReadStream(path), hash);
      files[path] = { bytes: found.size, sha256: hash.digest("hex") };
    } catch (error) {
      if (!["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    }
  }
  return files;
}

function compare(baseline: Baseline, current: Baseline): Findings {
  const counts = { files: Object.keys(current).length, changed: 0, missing: 0, new: 0 };
  const problems = Object.keys({ ...baseline, ...current })
    .sort()
    .flatMap((path) => {
      const [before, now] = [baseline[path], current[path]];
      if (before?.sha256 === now?.sha256) return [];
      const change = !now ? "missing" : before ? "changed" : "new";
      const [from, to] = [before?.bytes ?? 0, now?.bytes ?? 0];
      const bytes = (size: number): string => size.toLocaleString("en");
      counts[change] += 1;
      return [
        `${change}: ${path} (${bytes(from)} to ${bytes(to)} bytes, ${to < from ? "-" : "+"}${bytes(Math.abs(to - from))})`,
      ];
    });
  const advice = problems.length > 0 ? " If that is as it should be, run the same command with --accept." : "";
  return {
    problems,
    counts,
    evidence: [
      `Files: ${counts.files} read, ${counts.changed} changed, ${counts.missing} missing, ${counts.new} new.${advice}`,
    ],
  };
}
