import type { ApiContext, App } from "../../context.ts";
import { decisionRoutes } from "./decisions.ts";
import { journalRoutes } from "./journal.ts";
import { runRoutes } from "./runs.ts";
import { taskRoutes } from "./tasks.ts";

export function ledgerRoutes(app: App, context: ApiContext): void {
  for (const add of [runRoutes, taskRoutes, decisionRoutes, journalRoutes]) add(app, context);
}
