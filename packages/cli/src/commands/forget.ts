import type { Forgotten } from "@outbox/db/upkeep";
import type { Command } from "commander";
import { agrees } from "../ask.ts";
import { exit } from "../exit.ts";
import { indent, type Line, print } from "../output/print.ts";
import { define, run } from "./define.ts";

export function addForgetCommand(program: Command): void {
  define(
    program,
    "forget <address>",
    "Erase a person's messages and address for good, with the owner's login",
    "forget ana@example.com --dry-run",
  )
    .option("--dry-run", "say what it would do, and change nothing")
    .option("-y, --yes", "do not ask first")
    .action(
      run(async (context, typed: string, { dryRun = false, yes = false }: { dryRun?: boolean; yes?: boolean }) => {
        const [{ asOwner, patientMs }, { forget }, { parseRecipient }] = await Promise.all([
          import("../database.ts"),
          import("@outbox/db/upkeep"),
          import("@outbox/core/draft"),
        ]);
        const address = parseRecipient(typed, "address");
        const attempt = async (dryRun: boolean): Promise<void> => {
          const result = await asOwner(context, (sql) => forget(sql, address, dryRun), patientMs);
          print(context, { dryRun, ...result }, () => forgottenLines(result, dryRun));
        };
        if (!dryRun && !yes && !context.json && process.stdin.isTTY && process.stdout.isTTY) {
          await attempt(true);
          if (!(await agrees(`Forget ${address}? It cannot be undone. [y/N] `))) return exit.failed;
        }
        await attempt(dryRun);
        return exit.done;
      }),
    );
}

function forgottenLines(result: Forgotten, dryRun: boolean): Line[] {
  const { messages, cancelled, erasedLater, redacted, kept, suppressed } = result;
  const section = (title: string, items: string[]): Line[] => (items.length > 0 ? [title, ...indent(items)] : []);
  const rows = (places: Record<string, number>): string[] =>
    Object.entries(places).map(([place, count]) => `${place} (${count})`);
  return [
    `${dryRun ? "Would erase" : "Erased"} them from ${messages} ${messages === 1 ? "message" : "messages"}.`,
    ...section(dryRun ? "Would cancel for them:" : "Cancelled for them:", cancelled),
    ...section("Still waiting for other people, and erased once settled:", erasedLater),
    ...section(dryRun ? "Would replace the address in:" : "Replaced the address in:", rows(redacted)),
    ...section("The address stays in these, which would stop working without it:", rows(kept)),
    suppressed
      ? "They stay suppressed."
      : "They are not suppressed, so agents can write to them again. To stop that, suppress them and then forget them.",
  ];
}
