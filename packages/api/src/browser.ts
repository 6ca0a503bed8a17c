import { isIP } from "node:net";
// Not as a plugin, whose hooks would run for every draft.
import { fastifyCookie as cookies } from "@fastify/cookie";
import { type ApiSettings, oneLine, Refusal } from "@outbox/core";
import type { FastifyReply, FastifyRequest } from "fastify";

export const sessionLifetimeMs = 30 * 86_400_000;

/** The session cookie, and the checks that stop another site from using it. A token needs neither: no browser adds one. */
export class BrowserGuard {
  readonly #cookie: string;
  readonly #names: (string | undefined)[];
  readonly #publicOrigin?: string;

  constructor({ host, publicUrl }: ApiSettings, installationId: string) {
    // Cookies ignore the port, so a sandbox and a real outbox on one host need different names.
    this.#cookie = `outbox_${installationId.slice(0, 8)}`;
    const url = publicUrl ? new URL(publicUrl) : undefined;
    this.#publicOrigin = url?.origin;
    this.#names = ["localhost", host.toLowerCase(), url?.hostname];
  }

  sessionOf(request: FastifyRequest): string | undefined {
    return cookies.parse(request.headers.cookie ?? "")[this.#cookie];
  }

  /** Lax, so that a link in an alarm opens signed in. `check` covers what Lax lets through. */
  setSession(request: FastifyRequest, reply: FastifyReply, secret: string | undefined): void {
    const cookie = cookies.serialize(this.#cookie, secret ?? "", {
      httpOnly: true,
      sameSite: "lax",
      secure: request.headers.origin?.startsWith("https:"),
      path: "/",
      maxAge: secret ? sessionLifetimeMs / 1000 : 0,
    });
    reply.header("set-cookie", cookie);
  }

  check(request: FastifyRequest): void {
    // Another site can point a name of its own at this address, but it cannot be called by the address itself.
    const name = request.hostname.toLowerCase();
    if (!this.#names.includes(name) && !isIP(name.replace(/^\[|\]$/g, ""))) {
      throw new Refusal("forbidden", `The console is not served under the name ${oneLine(name, 100)}.`, {
        fix: "If that name is yours, put its URL in OUTBOX_PUBLIC_URL and restart the API.",
      });
    }
    if (request.method === "GET" || request.method === "HEAD") return;
    const { origin = "" } = request.headers;
    if (origin !== this.#publicOrigin && URL.parse(origin)?.host !== request.host.toLowerCase()) {
      throw new Refusal("forbidden", "The request did not come from the console's own pages.", {
        fix: "Behind a proxy, put the console's URL in OUTBOX_PUBLIC_URL. A program sends a token, not a cookie.",
      });
    }
  }
}
