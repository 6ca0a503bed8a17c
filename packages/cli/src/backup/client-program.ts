import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { clientProgram } from "@outbox/cluster";
import type { Secret } from "@outbox/core";
import { pick } from "../context.ts";

export interface ClientProgram {
  stdin: Writable;
  stdout: Readable;
  /** Rejects with the program's own words if it fails. */
  finished: Promise<void>;
}

/** Runs pg_dump or psql on a database. The password is kept off the command line, which every user can read. */
export function runClientProgram(name: string, serverMajor: number, url: Secret, args: string[]): ClientProgram {
  const address = new URL(url.reveal());
  const password = address.searchParams.get("password") ?? decodeURIComponent(address.password);
  address.password = "";
  if (address.searchParams.has("password")) address.searchParams.delete("password");
  const child = spawn(clientProgram(name, serverMajor), ["--no-password", `--dbname=${address.href}`, ...args], {
    env: { ...pick(process.env, /^(PATH|HOME|PG\w+)$/), ...(password && { PGPASSWORD: password }) },
  });
  const finished = Promise.all([once(child, "close"), text(child.stderr)]).then(([[status], complaint]) => {
    if (status !== 0) throw new Error(`${name} failed: ${complaint.trim()}`);
  });
  // The caller awaits it only after the streams, which may fail first.
  finished.catch(() => {});
  return { stdin: child.stdin, stdout: child.stdout, finished };
}
