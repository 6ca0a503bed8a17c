import type { Command } from "commander";
import { indent, print } from "../output/print.ts";
import { define, run } from "./define.ts";

export function addBackupCommands(program: Command): void {
  define(
    program,
    "backup <file>",
    "Write the whole outbox to a file, even while it runs",
    "backup outbox.sql.gz",
  ).action(
    run(async (context, file: string) => {
      const [{ withDatabaseUrl }, { backUp }] = await Promise.all([
        import("../database.ts"),
        import("../backup/back-up.ts"),
      ]);
      const { takenAt } = await withDatabaseUrl(context, (url) => backUp(url, file));
      print(context, { file, takenAt }, () => [`Wrote ${file}. It holds message bodies, so keep it private.`]);
    }),
  );

  define(program, "restore <file>", "Load a backup, with all sending paused", "restore outbox.sql.gz")
    .option("--replace", "destroy the outbox that this database holds now")
    .action(
      run(async (context, file: string, { replace = false }: { replace?: boolean }) => {
        const [{ withDatabaseUrl }, { restore }] = await Promise.all([
          import("../database.ts"),
          import("../backup/restore.ts"),
        ]);
        const restored = await withDatabaseUrl(context, (url) => restore(url, file, context.sandbox, replace));
        const { takenAt, agentsWithoutLogin } = restored;
        print(context, { ...restored, paused: true }, () => [
          `Restored the outbox as it was at ${takenAt}. All sending is paused.`,
          "What was sent after that time may be queued again. Check that first (docs/guarantees.md), then: outbox resume",
          "Services that run apart need a login on this database: outbox login add --help",
          ...(agentsWithoutLogin.length > 0 ? ["These agents need a new SQL login:"] : []),
          ...indent(agentsWithoutLogin.map((name) => `outbox agent set ${name} --sql`)),
        ]);
      }),
    );
}
