import { readIfPresent } from "./files.ts";
import { outputOf } from "./programs/run.ts";

/** Empty once the process has ended, even while it lingers as a zombie, which signal 0 would report as alive. */
export function commandLineOf(pid: number): string {
  // Slim Linux images have no ps.
  if (process.platform === "linux") return (readIfPresent(`/proc/${pid}/cmdline`) ?? "").replaceAll("\0", " ").trim();
  const listing = outputOf("ps", ["-ww", "-o", "state=", "-o", "args=", "-p", String(pid)], undefined) ?? "";
  return listing.startsWith("Z") ? "" : listing.replace(/^\S+\s+/, "");
}
