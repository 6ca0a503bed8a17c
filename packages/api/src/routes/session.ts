import { Refusal } from "@outbox/core";
import { type Session, signInLinkMinutes } from "@outbox/core/console";
import { closeSession, openSession } from "@outbox/db/sessions";
import { z } from "zod";
import { sessionLifetimeMs } from "../browser.ts";
import type { ApiContext, App } from "../context.ts";

export function sessionRoutes(app: App, { sql, installation, browser, limits }: ApiContext): void {
  const label = installation.sandbox ? ({ sandbox: true } as const) : {};

  app.post(
    "/v1/session",
    {
      config: { for: "anyone" },
      bodyLimit: 4096,
      onRequest: async (request) => browser.check(request),
      schema: {
        summary: "Sign a browser in to the console",
        security: [],
        body: z.strictObject({ token: z.string().trim().describe("An operator's token, or a sign-in link's code.") }),
      },
    },
    async (request, reply): Promise<Session> => {
      const { token } = request.body;
      const session = await openSession(sql, token, sessionLifetimeMs);
      if (!session) {
        await limits.failures(request, reply);
        throw token.startsWith("outbox_")
          ? new Refusal("unauthorized", "That is not an operator's token here, or it was revoked.", {
              fix: "To make one: outbox operator add NAME",
            })
          : new Refusal(
              "unauthorized",
              `That is no token, nor an unused link from the last ${signInLinkMinutes} minutes.`,
              {
                fix: "For a new link: outbox operator login",
              },
            );
      }
      browser.setSession(request, reply, session.secret.reveal());
      return { operator: session.operator, ...label };
    },
  );

  app.get(
    "/v1/session",
    { schema: { summary: "Which operator is asking" } },
    ({ caller }): Session => ({ operator: caller.name, ...label }),
  );

  app.delete("/v1/session", { schema: { summary: "Sign the browser out" } }, async (request, reply) => {
    await closeSession(sql, browser.sessionOf(request) ?? "");
    browser.setSession(request, reply, undefined);
    return label;
  });
}
