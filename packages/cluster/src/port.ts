import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { hasErrorCode, readIfPresent } from "./files.ts";
import type { Layout } from "./layout.ts";

export const loopback = "127.0.0.1";
const anyPort = 0;

/** Keeps to the last port while it is free, so that database URLs stay valid across restarts. */
export async function choosePort(layout: Layout): Promise<number> {
  return probe(rememberedPort(layout) ?? anyPort).catch((error: unknown) => {
    if (hasErrorCode(error, "EADDRINUSE")) return probe(anyPort);
    throw error;
  });
}

export function rememberPort(layout: Layout, port: number): void {
  if (rememberedPort(layout) !== port) writeFileSync(layout.port, `${port}\n`, { mode: 0o600 });
}

function rememberedPort(layout: Layout): number | undefined {
  return Number(readIfPresent(layout.port)) || undefined;
}

async function probe(port: number): Promise<number> {
  const listener = createServer((socket) => socket.destroy()).listen(port, loopback);
  await once(listener, "listening");
  const bound = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return bound.port;
}
