import { Environment, Refusal, readDatabaseUrl, SetupError, type Variables } from "@outbox/core";
import { mailProviderAt, readRelaySettings, readWatchdogSettings } from "@outbox/core/settings";
import { printError } from "../output/print.ts";
import { type Known, type MailProvider, mailProviders, type Question, questions } from "./questions.ts";
import type { Terminal } from "./terminal.ts";

export interface Given {
  mail?: MailProvider;
  /** From flags. */
  values: Record<string, string>;
  overwrite: boolean;
}

/** Gives the values that `.env` is to gain or change. With them, the services would start. */
export async function interview(saved: Variables, given: Given, terminal?: Terminal): Promise<Record<string, string>> {
  const answers = { ...given.values };
  const current = (): Variables => ({ ...saved, ...answers, ...process.env });
  const isSet = (name: string): boolean => Boolean(current()[name] || current()[`${name}_FILE`]);
  const shadowed = Object.keys(answers).find((name) => (process.env[name] ?? answers[name]) !== answers[name]);
  if (shadowed) throw new SetupError(`${shadowed} is set in the environment, which outranks .env. Unset it first.`);

  const usualMail = isSet("SMTP_URL")
    ? (mailProviderAt(URL.parse(current().SMTP_URL ?? "")?.hostname ?? "") ?? "smtp")
    : undefined;
  const mail =
    given.mail ??
    (await terminal?.choose("Who sends your mail?", mailProviders, usualMail ?? "gmail")) ??
    usualMail ??
    "none";
  const texts =
    isSet("TWILIO_ACCOUNT_SID") || ((await terminal?.confirm("Send texts through Twilio?", mail === "none")) ?? false);
  const known = (): Known => ({ mail, texts, values: current() });

  const ask = async ({ variable, text, secret }: Question, usual: string | undefined): Promise<void> => {
    // A URL may have a password in it.
    const answer = await terminal?.ask(`${text}: ${variable}`, usual, secret || /\/\/.*@/.test(usual ?? ""));
    if (answer) answers[variable] = answer;
  };
  for (const question of questions) {
    const { variable } = question;
    const isElsewhere = variable in answers || process.env[variable] || current()[`${variable}_FILE`];
    if (isElsewhere || !question.when(known())) continue;
    const usual = question.usual?.(known());
    if (question.settled?.(known()) && usual) {
      if (mail !== usualMail) answers[variable] = usual;
    } else if (terminal) await ask(question, saved[variable] || usual);
    else if (usual && !saved[variable]) answers[variable] = usual;
  }

  for (const name of Object.keys(answers).filter((name) => saved[name] && saved[name] !== answers[name])) {
    if (given.overwrite) continue;
    if (!terminal) {
      throw new Refusal("invalid", `.env already has another value for ${name}. Nothing was changed.`, {
        fix: "To replace it, add --overwrite.",
      });
    }
    if (!(await terminal.confirm(`.env has another value for ${name}. Replace it?`, false))) delete answers[name];
  }

  for (let fault = faultIn(current()); fault; fault = faultIn(current())) {
    if (fault.message.startsWith("No account")) {
      throw new Refusal("invalid", "No account was given, for mail or for texts. Nothing was changed.", {
        fix: "Questions are asked only on a terminal. For the flags that answer them: outbox init --help",
      });
    }
    const named = /\b[A-Z]+(_[A-Z]+)+\b/.exec(fault.message)?.[0];
    const question = questions.find(({ variable }) => variable === named && !process.env[variable]);
    // No one answer mends two settings that clash.
    if (!terminal || !question || fault.message.startsWith("Both ")) throw fault;
    printError(fault.message);
    delete answers[question.variable];
    await ask(question, undefined);
  }
  return Object.fromEntries(Object.entries(answers).filter(([name, value]) => saved[name] !== value));
}

function faultIn(variables: Variables): SetupError | undefined {
  try {
    for (const read of [readDatabaseUrl, readRelaySettings, readWatchdogSettings]) read(new Environment(variables));
    return undefined;
  } catch (error) {
    if (error instanceof SetupError) return error;
    throw error;
  }
}
