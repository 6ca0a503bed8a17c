import { type Channel, channels, Refusal } from "@outbox/core";
import type { Command } from "commander";
import { dim, print, shortTime, table } from "../output/print.ts";
import { addAgentCommands } from "./agents.ts";
import { define, run } from "./define.ts";
import { addHealthcheckCommand } from "./healthcheck.ts";
import { addInitCommands } from "./init.ts";
import { addLoginCommands } from "./logins.ts";
import { withDatabase } from "./with-database.ts";

export function addSetupCommands(program: Command): void {
  addHealthcheckCommand(program);
  program.commandsGroup("Set up (with the database owner's login):");
  addInitCommands(program);
  addAgentCommands(define(program, "agent", "Manage who may draft, and how much", "agent add support-bot"));
  addOperatorCommands(define(program, "operator", "Manage who may review", "operator add ana"));
  addAccountCommands(define(program, "account", "Manage the accounts that relays have registered", "account list"));
  addLoginCommands(
    define(program, "login", "Manage database logins for services that run apart", "login add relay host-2"),
  );
}

function addOperatorCommands(parent: Command): void {
  for (const [usage, description, act] of [
    ["add", "Add an operator and print the token", "addCaller"],
    ["rotate", "Replace the token, and reinstate a revoked operator", "rotateToken"],
  ] as const) {
    define(parent, `${usage} <name>`, description, `operator ${usage} ana`).action(
      run(async (context, name: string) => {
        const token = (await withDatabase(context, (db, sql) => db[act](sql, "operator", name))).reveal();
        print(context, { name, token }, () => [
          `The token of operator ${name}. It is stored hashed, so it cannot be shown again:`,
          `  export OUTBOX_TOKEN=${token}`,
        ]);
      }),
    );
  }
  define(parent, "revoke <name>", "End the token", "operator revoke ana").action(
    run(async (context, name: string) => {
      await withDatabase(context, (db, sql) => db.revokeCaller(sql, "operator", name));
      print(context, { name, revoked: true }, () => [`Revoked operator ${name}.`]);
    }),
  );
  define(parent, "list", "List the operators", "operator list").action(
    run(async (context) => {
      const operators = await withDatabase(context, (db, sql) => db.listCallers(sql, "operator"));
      const rows = operators.map(({ name, createdAt, revokedAt }) => [
        name,
        shortTime(createdAt),
        revokedAt ? shortTime(revokedAt) : "",
      ]);
      print(context, { operators }, () =>
        rows.length > 0
          ? table([["NAME", "ADDED", "REVOKED"].map(dim), ...rows])
          : ["None yet. Add one: outbox operator add ana"],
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
