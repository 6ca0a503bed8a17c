import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The ids of the processes that `up` runs: its services by name, and the private PostgreSQL. */
export function processesOf(up, home) {
  const rows = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" }).split("\n");
  const services = rows.flatMap((row) => {
    const [, pid, parent, name] = /^\s*(\d+)\s+(\d+) .*child\.js (\w+)/.exec(row) ?? [];
    return Number(parent) === up.pid ? [[name, Number(pid)]] : [];
  });
  const postgres = Number.parseInt(readFileSync(join(home, "postgres/cluster/data/postmaster.pid"), "utf8"), 10);
  return { ...Object.fromEntries(services), postgres };
}

export function isRunning(pid) {
  try {
    // A zombie has ended, and only waits for its parent to notice.
    return !execFileSync("ps", ["-o", "state=", "-p", String(pid)], { encoding: "utf8" }).startsWith("Z");
  } catch {
    return false;
  }
}
