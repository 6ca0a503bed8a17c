import { type Command, InvalidArgumentError, Option } from "commander";
import type { InitOptions } from "../init/init.ts";
import { flagOf, mailProviders, questions } from "../init/questions.ts";
import { define, repeated, run } from "./define.ts";

export function addInitCommands(program: Command): void {
  const init = define(
    program,
    "init",
    "Set up real accounts: write .env, add the first operator and agent, and offer a test. Asks only on a terminal",
    "init --mail gmail --smtp-user ana@gmail.com --set SMTP_PASSWORD_FILE=/run/secrets/gmail --test-to ana@gmail.com",
  ).addOption(new Option("--mail <provider>", "who sends the mail").choices(mailProviders));
  for (const question of questions) init.option(`${flagOf(question).flag} <value>`, question.text);
  init
    .option("--set <NAME=VALUE>", "any other setting, such as a secret's NAME_FILE; may be repeated", assignment)
    .option("--overwrite", "replace values that .env already has")
    .option("--operator <name>", "the first operator (default: admin)")
    .option("--agent <name>", "the first agent (default: assistant)")
    .option("--test-to <recipient>", "send a real test there; may be repeated", repeated)
    .action(run(async (context, options: InitOptions) => (await import("../init/init.ts")).init(context, options)));

  define(
    program,
    "doctor",
    "Check the database, Redis, each account's login and the webhook, without sending anything",
    "doctor",
  ).action(run(async (context) => (await import("../doctor/doctor.ts")).doctor(context)));
}

function assignment(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([A-Z][A-Z0-9_]*)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Give it as NAME=VALUE, with the name in capitals.");
  return { ...earlier, [name]: (value as string).trim() };
}
