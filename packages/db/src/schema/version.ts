import { SetupError } from "@outbox/core";
import { type Sql, sqlState } from "../connect.ts";
import { migrations } from "../sql-files.ts";

export const schemaVersion: number = Math.max(...migrations.map(({ version }) => version));

export interface Installation {
  id: string;
  sandbox: boolean;
}

export function refuseNewerSchema(version: number): void {
  if (version > schemaVersion) {
    throw new SetupError(
      `The database has schema version ${version}, and this release knows only up to ${schemaVersion}. Upgrade agent-outbox.`,
    );
  }
}

/** Sandbox receipts must never land among real ones, nor real mail in a stand-in. */
export function refuseOtherMode(installation: Installation, sandbox: boolean): void {
  if (installation.sandbox !== sandbox) {
    throw new SetupError(
      installation.sandbox
        ? "This database belongs to a sandbox. Add --sandbox, or point DATABASE_URL at a real outbox."
        : "This database belongs to a real outbox, which the sandbox does not use.",
    );
  }
}

export async function requireSchema(sql: Sql, sandbox: boolean): Promise<Installation> {
  const [found] = await sql<(Installation & { version: number })[]>`
    select id, sandbox, (select max(version) from outbox.migrations) as version from outbox.installation
  `.catch((cause: unknown) => {
    if (sqlState(cause) === "42P01") return [];
    if (sqlState(cause) !== "42501") throw cause;
    throw new SetupError("This database login has no outbox role. Make one that has: outbox login add --help", {
      cause,
    });
  });
  if (!found) throw new SetupError("The database has no outbox yet. As its owner, run: outbox migrate");
  refuseNewerSchema(found.version);
  if (found.version < schemaVersion) {
    throw new SetupError(
      `The database has schema version ${found.version}, and this release needs ${schemaVersion}. As its owner, run: outbox migrate`,
    );
  }
  refuseOtherMode(found, sandbox);
  return { id: found.id, sandbox: found.sandbox };
}
