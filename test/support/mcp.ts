import { tmpdir } from "node:os";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { outboxBin } from "./processes.ts";

/** The official MCP client, on a server as an MCP host's configuration describes it. */
export async function connectMcp(server) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ cwd: tmpdir(), ...server }));
  onTestFinished(() => client.close());
  return {
    client,
    async call(name, args = {}) {
      const { content, structuredContent, isError } = await client.callTool({ name, arguments: args });
      return { ...structuredContent, text: content[0].text, isError };
    },
  };
}

export function mcpAs(apiUrl, { token }) {
  return connectMcp({
    command: process.execPath,
    args: [outboxBin, "mcp"],
    env: { OUTBOX_URL: apiUrl, OUTBOX_TOKEN: token },
  });
}
