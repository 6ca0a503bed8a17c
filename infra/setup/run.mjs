import { spawnSync } from "node:child_process";

const linesShown = 20;

/** Runs a command quietly. If it fails, the error carries the end of its output. */
export function run([program, ...args], options = {}) {
  const { status, error, stdout, stderr } = spawnSync(program, args, {
    encoding: "utf8",
    maxBuffer: Infinity,
    ...options,
  });
  if (status === 0) return;
  const output = `${stdout ?? ""}${stderr ?? ""}`.trimEnd().split("\n").slice(-linesShown).join("\n");
  throw new Error(`\`${[program, ...args].join(" ")}\` failed:\n${output || error?.message}`, { cause: error });
}
