import type { Secret } from "@outbox/core";

/** Not BullMQ's default, which the application that shares this database may be using. */
export const queueSchema = "outbox_bullmq";

/** Always made, so that a relay can move between Redis and Postgres without the owner's help. */
export async function migrateQueueSchema(url: Secret): Promise<void> {
  const [{ runMigrations }, { default: pg }] = await Promise.all([import("bullmq"), import("pg")]);
  const client = new pg.Client(nodePostgresConfig(url));
  await client.connect();
  try {
    await runMigrations(client, queueSchema);
  } finally {
    await client.end();
  }
}

/** For BullMQ's driver, which reads `sslmode=require` as `verify-full` unless told to follow libpq as ours does. */
export function nodePostgresConfig(url: Secret): { connectionString: string } {
  const parsed = new URL(url.reveal());
  parsed.searchParams.set("uselibpqcompat", "true");
  return { connectionString: parsed.href };
}
