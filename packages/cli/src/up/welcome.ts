import { realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { signInLinkMinutes } from "@outbox/core/console";
import type { Context } from "../context.ts";

export function welcome(context: Context, url: string, signIn?: string): string[] {
  const invitation = signIn
    ? [`Open the console with this link, which works once, within ${signInLinkMinutes} minutes:`, `  ${signIn}`]
    : [`For a link to the console: ${ownCommand()} operator login NAME`];
  return context.sandbox
    ? [
        `The sandbox is up at ${url}`,
        `Nothing it sends leaves this machine. Its data is in ${context.home}`,
        ...invitation,
      ]
    : [
        `Agent Outbox is up at ${url}`,
        ...invitation,
        `To let an agent in: ${ownCommand()} agent add NAME`,
        "Ctrl-C stops it.",
      ];
}

/** How to run this very program from another terminal. */
export function ownCommand(): string {
  const script = realpathSync(process.argv[1] as string);
  // npm and npx put a folder on PATH that the user's own shell does not have.
  const folders = (process.env.PATH ?? "").split(delimiter).filter((folder) => !folder.includes("node_modules"));
  const command = folders.some((folder) => leadsTo(join(folder, "outbox"), script))
    ? "outbox"
    : `node ${shellWord(script)}`;
  const home = process.env.OUTBOX_HOME;
  return home ? `OUTBOX_HOME=${shellWord(home)} ${command}` : command;
}

function leadsTo(path: string, target: string): boolean {
  try {
    return realpathSync(path) === target;
  } catch {
    return false;
  }
}

export function shellWord(text: string): string {
  return /^[\w./:@%+=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
