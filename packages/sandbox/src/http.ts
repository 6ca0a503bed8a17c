import type { AddressInfo } from "node:net";
import Fastify, { type FastifyInstance, type FastifyReply } from "fastify";
import type { Interruption } from "./script.ts";
import { loopback } from "./stand-in.ts";

/** Faults that any HTTP service, or a gateway before it, can show. */
export type HttpFault =
  | Interruption
  /** A gateway's HTML page; 502 by default. */
  | { kind: "server-error"; status?: number }
  /** A 200 that claims to be JSON. Its body is no JSON by default; `{}` is the other case worth trying. */
  | { kind: "garbage"; body?: string };

export interface HttpServer {
  url: string;
  port: number;
  close(): Promise<void>;
}

export function createApp(): FastifyInstance {
  return Fastify({ forceCloseConnections: true, routerOptions: { maxParamLength: 500 } });
}

export async function listen(app: FastifyInstance, port = 0): Promise<HttpServer> {
  const url = await app.listen({ host: loopback, port });
  return { url, port: (app.server.address() as AddressInfo).port, close: () => app.close() };
}

export function sendHttpFault(reply: FastifyReply, fault: HttpFault): FastifyReply {
  const { socket } = reply.request.raw;
  switch (fault.kind) {
    case "server-error":
      return reply
        .code(fault.status ?? 502)
        .type("text/html")
        .send("<h1>The sandbox is failing on request</h1>");
    case "garbage":
      return reply.type("application/json").send(fault.body ?? "sandbox garbage");
    case "reset":
      if (socket.writable) socket.resetAndDestroy();
      return reply.hijack();
    case "close":
      socket.destroySoon();
      return reply.hijack();
    case "hang":
      return reply.hijack();
  }
}
