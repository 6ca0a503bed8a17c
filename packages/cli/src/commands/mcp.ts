import { once } from "node:events";
import type { Command } from "commander";
import { apiClient } from "../api-client.ts";
import { define, run } from "./define.ts";

/** Ends well inside the minute after which the official client gives up on a call. */
const retryForMs = 15_000;

export function addMcpCommand(program: Command): void {
  define(program, "mcp", "Serve an agent's tools over MCP, on standard input and output", "mcp").action(
    run(async (context) => {
      const outbox = apiClient(context, "agent", retryForMs);
      const server = (await import("@outbox/mcp")).serveMcp(outbox, program.version() as string);
      await once(process.stdin, "end");
      await server.close();
    }),
  );
}
