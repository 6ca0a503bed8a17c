import { McpServer } from "@modelcontextprotocol/server";
import { type StdioServerHandle, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Outbox } from "@outbox/client";
import { addLedgerTools } from "./ledger.ts";
import { addMessageTools } from "./messages.ts";

const instructions =
  "You can queue mail and texts here, but not send them: a relay does that, once, and keeps a receipt. " +
  "Say that something was sent only when check_message says so. Never reword and resend a message that is " +
  "queued, held, blocked or unconfirmed. Before you write about a problem that other agents may also have " +
  "noticed, look at recent_messages. For scheduled work, call read_brief first, and put the work between " +
  "start_run and finish_run.";

/** Serves an agent's tools on standard input and output. None approves, retries, lifts or clears, whatever the token may do. */
export function serveMcp(outbox: Outbox, version: string): StdioServerHandle {
  return serveStdio(() => {
    const server = new McpServer({ name: "agent-outbox", version }, { instructions });
    addMessageTools(server, outbox);
    addLedgerTools(server, outbox);
    return server;
  });
}
