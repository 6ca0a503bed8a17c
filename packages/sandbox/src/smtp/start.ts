import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { createSecureContext } from "node:tls";
import { specialEffects } from "../special-addresses.ts";
import { loopback, scripted } from "../stand-in.ts";
import { Session, type SmtpService } from "./session.ts";
import type { SmtpOptions, SmtpStandIn } from "./types.ts";
import { Wire } from "./wire.ts";

/**
 * Starts an SMTP server on loopback. It is built on plain sockets because `smtp-server` delays every greeting by
 * 100 ms, and has no hook before the 354 and no public way to reset a connection or answer garbage.
 */
export async function startSmtp(options: SmtpOptions = {}): Promise<SmtpStandIn> {
  const secureContext = options.tls && createSecureContext({ key: options.tls.key, cert: options.tls.cert });
  const server = createServer({ noDelay: true }).listen(options.port ?? 0, loopback);
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;

  const wires = new Set<Wire>();
  let connections = 0;
  let peakConnections = 0;
  const standIn: SmtpStandIn = {
    ...scripted(options),
    url: smtpUrl(options, port),
    port,
    get openConnections(): number {
      return wires.size;
    },
    get peakConnections(): number {
      return peakConnections;
    },
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const wire of wires) wire.destroy();
      wires.clear();
      await closed;
    },
  };

  const service: SmtpService = { standIn, options, secureContext, effectOf: specialEffects(options) };
  server.on("connection", (socket) => {
    const wire = new Wire(socket);
    wires.add(wire);
    socket.on("close", () => wires.delete(wire));
    connections += 1;
    peakConnections = Math.max(peakConnections, wires.size);
    // Left unhandled, so that a mistake in a script fails its test instead of passing for a provider's fault.
    void new Session(wire, connections, service).run();
  });
  return standIn;
}

function smtpUrl({ login, tls }: SmtpOptions, port: number): string {
  const scheme = tls?.mode === "implicit" ? "smtps" : "smtp";
  const credentials = login ? `${encodeURIComponent(login.user)}:${encodeURIComponent(login.password)}@` : "";
  return `${scheme}://${credentials}${loopback}:${port}`;
}
