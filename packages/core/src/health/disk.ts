import type { Check } from "../check.ts";
import type { Facts } from "./facts.ts";
import { code, quote } from "./wording.ts";

export function diskChecks({ diskFault }: Facts): Check[] {
  if (!diskFault) return [];
  return [
    {
      id: "disk",
      status: "failing",
      title: "The database's disk is full",
      expected: "Room to write.",
      found: `${quote(diskFault)} Drafts are refused, and sending may have stopped.`,
      next: `Free some space on the database's host, but never in pg_wal. Then: ${code("outbox status")}`,
    },
  ];
}
