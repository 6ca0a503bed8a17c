import type { FullStatus } from "@outbox/core";
import { judge } from "@outbox/core/health";
import { readFacts, readFigures, type Sql } from "@outbox/db";

export async function readStatus(sql: Sql): Promise<FullStatus> {
  const [facts, figures] = await Promise.all([readFacts(sql), readFigures(sql)]);
  // This answer is better proof of an API than its last beat.
  return judge({ ...facts, api: { periodMs: 0, beatAt: facts.now } }, figures);
}
