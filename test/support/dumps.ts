import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { clientProgram } from "@outbox/cluster";
import { survey } from "@outbox/db/upkeep";
import { repository } from "./processes.ts";

export const fixturePath = (version) => join(repository, `test/fixtures/version-${version}.sql`);

/** The `outbox` schema as plain SQL, less the lines that depend on the versions of pg_dump and the server. */
export async function dumpSchema(url, ...options) {
  const pgDump = clientProgram("pg_dump", (await survey(url)).serverMajor);
  return execFileSync(pgDump, ["--schema=outbox", "--no-owner", "--no-privileges", ...options, url.reveal()])
    .toString()
    .replace(
      /^(--( (Name|Data for Name|Dumped|PostgreSQL database).*)?|\\(un)?restrict .*|SET transaction_timeout.*)\n/gm,
      "",
    )
    .replace(/\n{3,}/g, "\n\n")
    .trimStart();
}
