import { join } from "node:path";
import { describeError, type Secret, SetupError } from "@outbox/core";
import { schemaVersion } from "@outbox/db";
import { survey } from "@outbox/db/upkeep";
import { backUp } from "./back-up.ts";

/** Nobody else backs up the private cluster. Returns the file, or nothing if no migration is pending. */
export async function backUpBeforeMigrating(url: Secret, home: string): Promise<string | undefined> {
  const { outbox } = await survey(url);
  if (!outbox || outbox.version >= schemaVersion) return undefined;
  // One name, so that old content does not pile up beyond the reach of retention.
  const file = join(home, "before-upgrade.sql.gz");
  await backUp(url, file).catch((cause: unknown) => {
    throw new SetupError(`Nothing was migrated, since the backup to ${file} failed: ${describeError(cause)}`, {
      cause,
    });
  });
  return file;
}
