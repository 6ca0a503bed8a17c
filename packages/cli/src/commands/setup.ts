import { type Channel, channels, Refusal, type Secret } from "@outbox/core";
import type * as Db from "@outbox/db";
import { Argument, type Command } from "commander";
import type { Context } from "../context.ts";
import { dim, print, shortTime, table } from "../output/print.ts";
import { define, run } from "./define.ts";

/** Loads the database code only when one of these commands runs. */
export async function withDatabase<Result>(
  context: Context,
  work: (db: typeof Db, sql: Db.Sql, url: Secret) => Promise<Result>,
): Promise<Result> {
  const [{ asOwner }, db] = await Promise.all([import("../database.ts"), import("@outbox/db")]);
  return asOwner(context, (sql, url) => work(db, sql, url));
}

export function addSetupCommands(program: Command): void {
  program.commandsGroup("Set up (with the database owner's login):");
  addCallerCommands(define(program, "agent", "Manage who may draft", "agent add support-bot"), "agent", "support-bot");
  addCallerCommands(define(program, "operator", "Manage who may review", "operator add ana"), "operator", "ana");
  addAccountCommands(define(program, "account", "Manage the accounts that relays have registered", "account list"));
  addLoginCommands(
    define(program, "login", "Manage database logins for services that run apart", "login add relay host-2"),
  );
}

function addCallerCommands(parent: Command, role: Db.CallerRole, sample: string): void {
  const printToken = (context: Context, name: string, token: Secret): void =>
    print(context, { name, token: token.reveal() }, () => [
      `The token of ${role} ${name}. It is stored hashed, so it cannot be shown again:`,
      `  export OUTBOX_TOKEN=${token.reveal()}`,
    ]);

  define(parent, "add <name>", `Add an ${role} and print its token`, `${role} add ${sample}`).action(
    run(async (context, name: string) =>
      printToken(context, name, await withDatabase(context, (db, sql) => db.addCaller(sql, role, name))),
    ),
  );
  define(parent, "rotate <name>", "Replace its token, and reinstate it if revoked", `${role} rotate ${sample}`).action(
    run(async (context, name: string) =>
      printToken(context, name, await withDatabase(context, (db, sql) => db.rotateToken(sql, role, name))),
    ),
  );
  const revokes = role === "agent" ? "End its token, and block what it has waiting" : "End its token";
  define(parent, "revoke <name>", revokes, `${role} revoke ${sample}`).action(
    run(async (context, name: string) => {
      await withDatabase(context, (db, sql) => db.revokeCaller(sql, role, name));
      print(context, { name, revoked: true }, () => [`Revoked ${role} ${name}.`]);
    }),
  );
  define(parent, "list", `List the ${role}s`, `${role} list`).action(
    run(async (context) => {
      const callers = await withDatabase(context, (db, sql) => db.listCallers(sql, role));
      const rows = callers.map(({ name, createdAt, revokedAt }) => [
        name,
        shortTime(createdAt),
        revokedAt ? shortTime(revokedAt) : "",
      ]);
      print(context, { [`${role}s`]: callers }, () =>
        rows.length > 0
          ? table([["NAME", "ADDED", "REVOKED"].map(dim), ...rows])
          : [`None yet. Add one: outbox ${role} add ${sample}`],
      );
    }),
  );
}

function addAccountCommands(parent: Command): void {
  define(parent, "list", "List the accounts", "account list").action(
    run(async (context) => {
      const accounts = await withDatabase(context, (db, sql) => db.listAccounts(sql));
      const rows = accounts.map(({ channel, name, sender, trouble }) => [
        `${channel}/${name}`,
        sender,
        trouble?.message ?? "",
      ]);
      print(context, { accounts }, () =>
        rows.length > 0
          ? table([["ACCOUNT", "SENDER", "TROUBLE"].map(dim), ...rows])
          : ["None yet. A relay registers its own when it starts."],
      );
    }),
  );
  define(
    parent,
    "remove <channel/name>",
    "Forget an account that no relay serves any more",
    "account remove sms/default",
  ).action(
    run(async (context, label: string) => {
      const [channel, name] = label.split("/") as [Channel, string?];
      if (!channels.includes(channel) || !name)
        throw new Refusal("invalid", "Name the account as email/NAME or sms/NAME.");
      await withDatabase(context, (db, sql) => db.retireAccount(sql, channel, name));
      print(context, { channel, name, removed: true }, () => [`Removed ${label}. Drafts for it are now refused.`]);
    }),
  );
}

function addLoginCommands(parent: Command): void {
  const withArguments = (command: Command): Command =>
    command
      .addArgument(new Argument("<service>").choices(["api", "relay", "watchdog"]))
      .argument("[label]", "tells several logins of one service apart", "main");

  withArguments(
    define(parent, "add", "Make a login with one service's role, or renew its password", "login add relay host-2"),
  ).action(
    run(async (context, service: Db.Service, label: string) => {
      const url = await withDatabase(context, (db, sql, ownerUrl) => db.setLogin(sql, ownerUrl, service, label));
      print(context, { service, label, databaseUrl: url.reveal() }, () => [`DATABASE_URL=${url.reveal()}`]);
    }),
  );
  withArguments(define(parent, "remove", "Drop a login", "login remove relay host-2")).action(
    run(async (context, service: Db.Service, label: string) => {
      if (!(await withDatabase(context, (db, sql) => db.dropLogin(sql, service, label)))) {
        throw new Refusal("not_found", `There is no ${service} login called ${label}.`);
      }
      print(context, { service, label, removed: true }, () => ["Removed."]);
    }),
  );
}
