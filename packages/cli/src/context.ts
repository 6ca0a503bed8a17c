import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describeError, Environment, SetupError, type Variables } from "@outbox/core";
import { parse } from "dotenv";
import envPaths from "env-paths";

/** What every command starts from. */
export interface Context {
  sandbox: boolean;
  json: boolean;
  variables: Variables;
  env: Environment;
  /** The private folder. The sandbox has its own inside it. */
  home: string;
}

/** All that the sandbox takes from the user's settings. No credential, database or Redis of theirs is among it. */
const sandboxReads =
  /^(OUTBOX_(HOME|HOST|PORT|URL|TOKEN|TOKEN_FILE|LOG_\w+)|RELAY_\w+|WATCHDOG_(INTERVAL|REMIND|DIGEST|STATUS|AUDIT|TZ))$/;

export function createContext({ sandbox = false, json = false }: { sandbox?: boolean; json?: boolean }): Context {
  // The file's values stay out of process.env, so that no child process inherits them.
  const all = { ...readDotEnv(), ...process.env };
  const variables = sandbox ? pick(all, sandboxReads) : all;
  const env = new Environment(variables);
  const root = resolve(env.text("OUTBOX_HOME") ?? envPaths("agent-outbox", { suffix: "" }).data);
  return { sandbox, json, variables, env, home: sandbox ? join(root, "sandbox") : root };
}

export function pick(variables: Variables, names: RegExp): Variables {
  return Object.fromEntries(Object.entries(variables).filter(([name]) => names.test(name)));
}

function readDotEnv(): Variables {
  try {
    // Node 20's own parser loses the variable after a line of spaces or an indented comment.
    return parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(".env")));
  } catch (cause) {
    // A folder of that name is usually a Python environment.
    if (["ENOENT", "EISDIR"].includes((cause as NodeJS.ErrnoException).code ?? "")) return {};
    const problem = cause instanceof TypeError ? "it is not UTF-8 text. Save it as UTF-8." : describeError(cause);
    throw new SetupError(`.env cannot be read: ${problem}`, { cause });
  }
}
