import { Refusal } from "@outbox/core";
import { findCaller } from "@outbox/db";
import type { ApiContext, App } from "./context.ts";

/** Runs before the body is read, so a stranger cannot make the API buffer one. */
export function requireTokens(app: App, { sql }: ApiContext): void {
  app.decorateRequest("caller");
  app.addHook("onRequest", async (request) => {
    const audience = request.routeOptions.config.for ?? "operator";
    if (audience === "anyone" || request.is404) return;

    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1];
    const caller = token ? await findCaller(sql, token) : undefined;
    const role = audience === "both" ? "agent" : audience;
    if (!caller) {
      throw new Refusal("unauthorized", token ? "The token is not known, or was revoked." : "No token was given.", {
        fix: `Send "Authorization: Bearer TOKEN", or set OUTBOX_TOKEN. To make a token: outbox ${role} add NAME`,
      });
    }
    if (audience !== "both" && caller.role !== audience) {
      throw new Refusal("forbidden", `Only an ${audience} may do this, and the token is an ${caller.role}'s.`, {
        fix: audience === "operator" ? "Ask an operator." : "Use an agent's token. To make one: outbox agent add NAME",
      });
    }
    request.caller = caller;
  });
}
