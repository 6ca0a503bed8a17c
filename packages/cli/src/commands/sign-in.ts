import { Refusal, readPublicUrl } from "@outbox/core";
import { signInLinkMinutes } from "@outbox/core/console";
import type { Command } from "commander";
import { apiUrl, localUrl } from "../api-client.ts";
import { print } from "../output/print.ts";
import { define, run } from "./define.ts";
import { withDatabase } from "./with-database.ts";

export function addSignInCommand(program: Command): void {
  const operators = program.commands.find((command) => command.name() === "operator") as Command;
  define(
    operators,
    "login [name]",
    "Print a one-time link to the console (default: as owner)",
    "operator login ana",
  ).action(
    run(async (context, named: string | undefined) => {
      const { env, sandbox } = context;
      const { createSignInLink, defaultOperator } = await import("../sign-in.ts");
      const base = readPublicUrl(env) ?? (sandbox ? localUrl(context) : apiUrl(context).replace(/\/+$/, ""));
      const name = named ?? defaultOperator(sandbox);
      const url = await withDatabase(context, (_db, sql) => createSignInLink(sql, base, sandbox, named));
      if (!url) {
        throw new Refusal("not_found", `There is no operator called ${name}, or they are revoked.`, {
          fix: "See the names: outbox operator list",
        });
      }
      print(context, { name, url }, () => [
        `This link signs in as ${name}. It works once, within ${signInLinkMinutes} minutes:`,
        `  ${url}`,
      ]);
    }),
  );
}
