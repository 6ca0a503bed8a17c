import type { Secret } from "@outbox/core";
import { type ConnectOptions, connect, isPooled, type Sql } from "./connect.ts";
import { type Installation, requireSchema } from "./schema/version.ts";

export interface ServiceDatabase {
  sql: Sql;
  installation: Installation;
  /** Behind a pooler, notifications may never come. */
  pooled: boolean;
}

/** Connects the API or a relay, after checking that the schema is the one that this build was written for. */
export async function openServiceDatabase(
  url: Secret,
  sandbox: boolean,
  options: ConnectOptions,
): Promise<ServiceDatabase> {
  const scout = connect(url, { ...options, connections: 1 });
  try {
    const installation = await requireSchema(scout, sandbox);
    const pooled = await isPooled(scout);
    return { sql: connect(url, { ...options, direct: !pooled }), installation, pooled };
  } finally {
    await scout.end({ timeout: 0 });
  }
}
