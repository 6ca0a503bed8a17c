import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdir, mkdtemp, readdir, rm, symlink } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { describeError, type Log, SetupError } from "@outbox/core";
import pRetry from "p-retry";

export type Unlock = () => Promise<void>;

const lockName = /^watchdog\.\w+\.lock$/;
/** With a lock's name, a longer one would not fit a socket's address. */
const longestFolderBytes = 75;

/**
 * Keeps a second watchdog from the folder's state. The lock is a socket that its holder listens on, so the kernel
 * ends it with the process, whatever becomes of the pid, and it holds between containers that share the folder.
 */
export async function lockFolder(folder: string, log: Log): Promise<Unlock> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    // Two that start at once may both give way.
    const patience = { retries: 3, minTimeout: 50, randomize: true };
    return await byShortPath(folder, (path) => pRetry(() => claim(folder, path), patience));
  } catch (error) {
    if (error instanceof SetupError) throw error;
    // A full or closed folder must not stop the alarms, one of which will be about it.
    log.warn({ folder, error: describeError(error) }, "cannot lock the state file");
    return async () => {};
  }
}

/** Each listens under a name of its own before it looks for others, so no two can miss each other. */
async function claim(folder: string, shortPath: string): Promise<Unlock> {
  const own = `watchdog.${randomBytes(4).toString("hex")}.lock`;
  const server = createServer((visitor) => visitor.destroy()).unref();
  await once(server.listen(join(shortPath, own)), "listening");
  const unlock = async (): Promise<void> => {
    server.close();
    await rm(join(folder, own), { force: true });
  };
  for (const other of (await readdir(folder)).filter((name) => lockName.test(name) && name !== own)) {
    if (await isHeld(join(shortPath, other))) {
      await unlock();
      throw new SetupError(
        `Another watchdog is running with its state in ${folder}, and the two would post each alarm twice. Stop it, or give this one its own OUTBOX_HOME.`,
      );
    }
    await rm(join(folder, other), { force: true });
  }
  return unlock;
}

function isHeld(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, "connect")
    .then(
      () => true,
      // Its holder is alive, and has too many visitors waiting.
      ({ code }: NodeJS.ErrnoException) => code === "EAGAIN",
    )
    .finally(() => socket.destroy());
}

async function byShortPath<Result>(folder: string, use: (path: string) => Promise<Result>): Promise<Result> {
  if (Buffer.byteLength(folder) <= longestFolderBytes) return use(folder);
  const scratch = await mkdtemp(join(tmpdir(), "outbox-"));
  try {
    await symlink(resolve(folder), join(scratch, "l"));
    return await use(join(scratch, "l"));
  } finally {
    await rm(scratch, { recursive: true });
  }
}
