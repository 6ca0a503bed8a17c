import { createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { type Secret, SetupError } from "@outbox/core";
import { pauseAfterRestore, survey } from "@outbox/db/upkeep";
import { runClientProgram } from "./client-program.ts";
import { type Label, labelLine } from "./label.ts";

/** BullMQ's schema is left out, since relays rebuild all that it holds. So are roles, whose names carry the database's. */
const dumpOptions = ["--schema=outbox", "--schema=outbox_routines", "--no-owner", "--no-privileges", "--encoding=UTF8"];

/** Writes compressed SQL, whole or not at all. It ends in a pause, so it comes back paused however it is loaded. */
export async function backUp(url: Secret, file: string): Promise<Label> {
  const { serverMajor, now, outbox } = await survey(url);
  if (!outbox) throw new SetupError("The database has no outbox to back up.");
  const label = { version: outbox.version, sandbox: outbox.sandbox, takenAt: now };
  async function* script(): AsyncGenerator<string | Buffer> {
    yield labelLine(label);
    const dump = runClientProgram("pg_dump", serverMajor, url, dumpOptions);
    yield* dump.stdout;
    await dump.finished;
    yield pauseAfterRestore(now);
  }
  const partial = `${file}.${process.pid}.partial`;
  try {
    await pipeline(script, createGzip(), createWriteStream(partial, { flags: "wx", mode: 0o600, flush: true }));
    await rename(partial, file);
  } finally {
    await rm(partial, { force: true });
  }
  return label;
}
