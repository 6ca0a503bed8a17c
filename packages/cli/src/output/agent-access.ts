import { realpathSync } from "node:fs";
import { apiUrl, localUrl } from "../api-client.ts";
import type { Context } from "../context.ts";
import { shellWord } from "../up/welcome.ts";
import { heading, indent, type Line } from "./print.ts";

export interface AgentAccess {
  name: string;
  token: string;
  pingKey: string;
  databaseUrl?: string;
}

/** Everything here works as pasted. */
export function accessLines(context: Context, { name, token, pingKey, databaseUrl }: AgentAccess): Line[] {
  const url = context.sandbox ? localUrl(context) : apiUrl(context).replace(/\/+$/, "");
  // An MCP host starts its servers without the user's shell, so the paths are whole.
  const server = {
    command: process.execPath,
    args: [realpathSync(process.argv[1] as string), "mcp"],
    env: { OUTBOX_URL: url, OUTBOX_TOKEN: token },
  };
  const draft = JSON.stringify({ to: "you@example.com", subject: "Hello", text: `A first mail from ${name}.` });
  const section = (title: string, ...lines: string[]): Line[] => ["", heading(title), ...indent(lines)];
  return [
    `Agent ${name} is ready. Its secrets are stored hashed, so they cannot be shown again.`,
    ...section("For the command line and the client:", `export OUTBOX_URL=${shellWord(url)} OUTBOX_TOKEN=${token}`),
    ...section("For an MCP host:", ...JSON.stringify({ mcpServers: { outbox: server } }, null, 2).split("\n")),
    ...section(
      "Over HTTP:",
      `curl ${shellWord(`${url}/v1/messages`)} -H 'Authorization: Bearer ${token}' -d ${shellWord(draft)}`,
    ),
    ...(databaseUrl ? section("In SQL:", `psql ${shellWord(databaseUrl)}`, `select outbox.enqueue('${draft}');`) : []),
    ...section("When a monitored job has run:", `curl ${shellWord(`${url}/ping/${pingKey}/SLUG`)}`),
  ];
}
