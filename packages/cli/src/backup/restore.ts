import { createReadStream } from "node:fs";
import { pipeline as pipeInto, type Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { describeError, Refusal, type Secret, SetupError } from "@outbox/core";
import { migrate, refuseNewerSchema } from "@outbox/db";
import { agentsWithoutLogin, aroundRestore, survey } from "@outbox/db/upkeep";
import { runClientProgram } from "./client-program.ts";
import { readLabel } from "./label.ts";

export interface Restored {
  takenAt: string;
  agentsWithoutLogin: string[];
}

/** Loads a backup in one transaction, then brings it up to this release and gives the roles their rights. */
export async function restore(url: Secret, file: string, sandbox: boolean, replace: boolean): Promise<Restored> {
  const chunks = unpack(file);
  try {
    const start: Buffer = (await chunks.next()).value ?? Buffer.alloc(0);
    const label = readLabel(start.toString(), file);
    refuseNewerSchema(label.version);
    if (label.sandbox !== sandbox) {
      throw new SetupError(
        label.sandbox ? "This is a sandbox's backup. Add --sandbox." : "The sandbox takes no backup of a real outbox.",
      );
    }
    const { serverMajor, servicesRunning, outbox } = await survey(url);
    if (servicesRunning) {
      throw new Refusal("wrong_state", "Services are using this database.", {
        fix: "Stop outbox up, or the API, every relay and the watchdog.",
      });
    }
    if (outbox?.inUse && !replace) {
      throw new Refusal("wrong_state", "This database already holds an outbox, which a restore would destroy.", {
        fix: "Back it up, then add --replace.",
      });
    }

    // Nothing commits unless the file was read to its end, where gzip checks it.
    async function* script(): AsyncGenerator<string | Buffer> {
      yield aroundRestore.before;
      // pg_dump 17 and later write this line, which earlier servers refuse.
      yield Buffer.from(start.toString("latin1").replace("\nSET transaction_timeout = 0;", ""), "latin1");
      yield* chunks;
      yield aroundRestore.after;
    }
    const psql = runClientProgram("psql", serverMajor, url, [
      "-X",
      "-q",
      "-v",
      "ON_ERROR_STOP=1",
      "-v",
      "VERBOSITY=terse",
    ]);
    psql.stdout.resume();
    await pipeline(script, psql.stdin).catch(async (error: unknown) => {
      // Either failure causes the other. A damaged file is the first, and otherwise psql knows why.
      await psql.finished.catch((complaint: unknown) => {
        throw error instanceof Refusal ? error : complaint;
      });
      throw error;
    });
    await psql.finished;
    await migrate(url, sandbox);
    return { takenAt: label.takenAt, agentsWithoutLogin: await agentsWithoutLogin(url) };
  } finally {
    await chunks.return();
  }
}

async function* unpack(file: string): AsyncGenerator<Buffer, void> {
  try {
    yield* pipeInto(createReadStream(file), createGunzip(), () => {}) as Readable;
  } catch (error) {
    throw new Refusal("invalid", `${file} cannot be read as a backup (${describeError(error)}). Nothing was changed.`);
  }
}
