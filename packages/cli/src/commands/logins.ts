import { Refusal, Secret } from "@outbox/core";
import type { Service } from "@outbox/db";
import { Argument, type Command } from "commander";
import { readText } from "../input.ts";
import { print } from "../output/print.ts";
import { define, run } from "./define.ts";
import { withDatabase } from "./with-database.ts";

export function addLoginCommands(parent: Command): void {
  const withArguments = (command: Command): Command =>
    command
      .addArgument(new Argument("<service>").choices(["api", "relay", "watchdog"]))
      .argument("[label]", "tells several logins of one service apart", "main");

  withArguments(
    define(parent, "add", "Make a login with one service's role, or renew its password", "login add relay host-2"),
  )
    .option("--password-file <file>", "use this password, or - for standard input, and leave it out of the output")
    .action(
      run(async (context, service: Service, label: string, { passwordFile }: { passwordFile?: string }) => {
        const password = passwordFile === undefined ? undefined : await readPassword(passwordFile);
        const login = await withDatabase(context, (db, sql, owner) =>
          db.setLogin(sql, owner, service, label, password),
        );
        const databaseUrl = password ? Object.assign(new URL(login.reveal()), { password: "" }).href : login.reveal();
        print(context, { service, label, databaseUrl }, () => [
          password ? `${databaseUrl} has the given password.` : `DATABASE_URL=${databaseUrl}`,
        ]);
      }),
    );
  withArguments(define(parent, "remove", "Drop a login", "login remove relay host-2")).action(
    run(async (context, service: Service, label: string) => {
      if (!(await withDatabase(context, (db, sql) => db.dropLogin(sql, service, label)))) {
        throw new Refusal("not_found", `There is no ${service} login called ${label}.`);
      }
      print(context, { service, label, removed: true }, () => ["Removed."]);
    }),
  );
}

/** ASCII only, because Postgres clients differ in how they normalise anything else. */
async function readPassword(path: string): Promise<Secret> {
  const field = "--password-file";
  const password = (await readText(field, path, 1)).trim();
  if (/^[\x20-\x7e]{16,1000}$/.test(password)) return new Secret(password);
  throw new Refusal("invalid", `${field}: the password must be one line of 16 to 1,000 ASCII characters.`, {
    field,
    fix: "To make one: openssl rand -hex 24",
  });
}
