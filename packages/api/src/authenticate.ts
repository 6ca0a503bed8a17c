import { Refusal } from "@outbox/core";
import { type Caller, GroupCommit } from "@outbox/db";
import { findCallers, findSession } from "@outbox/db/sessions";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { ApiContext, App } from "./context.ts";

/** Runs before the body is read, so a stranger cannot make the API buffer one. */
export function requireCallers(app: App, { sql, browser, limits }: ApiContext): void {
  // A request shares only a lookup that starts after it arrived, so a revocation holds from its commit.
  const lookups = new GroupCommit<string, Caller | undefined>({
    write: (tokens) => findCallers(sql, tokens),
    fit: (waiting) => waiting.length,
  });
  const signedIn = (request: FastifyRequest, reply: FastifyReply): Promise<Caller | undefined> | undefined => {
    const session = browser.sessionOf(request);
    if (!session) return undefined;
    browser.check(request);
    // Caches know that an Authorization header makes an answer private, but not that a cookie does.
    reply.header("cache-control", "no-store");
    return findSession(sql, session);
  };

  app.decorateRequest("caller");
  app.addHook("onRequest", async (request, reply) => {
    const audience = request.routeOptions.config.for ?? "operator";
    if (audience === "anyone" || request.is404) return limits.requests(request, reply);

    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
    const caller = await (token ? lookups.add(token) : signedIn(request, reply));
    if (!caller) {
      // Counted only once it has failed, so that nobody can lock out a valid token from the same address.
      await (token ? limits.failures : limits.requests)(request, reply);
      const role = audience === "both" ? "agent" : audience;
      throw new Refusal("unauthorized", token ? "The token is not known, or was revoked." : "No token was given.", {
        fix: `Send "Authorization: Bearer TOKEN", or set OUTBOX_TOKEN. To make a token: outbox ${role} add NAME`,
      });
    }
    request.caller = caller;
    const isDraft = request.method === "POST" && request.routeOptions.url === "/v1/messages";
    await (isDraft ? limits.drafts : limits.requests)(request, reply);
    if (audience !== "both" && caller.role !== audience) {
      throw new Refusal("forbidden", `Only an ${audience} may do this, and the token is an ${caller.role}'s.`, {
        fix: audience === "operator" ? "Ask an operator." : "Use an agent's token. To make one: outbox agent add NAME",
      });
    }
  });
}
