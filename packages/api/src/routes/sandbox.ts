import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "@outbox/core";
import { type Captured, capturedFile } from "@outbox/core/console";
import { z } from "zod";
import type { ApiContext, App } from "../context.ts";
import { sendUntrustedHtml } from "../untrusted.ts";

export function sandboxRoutes(app: App, { installation, home }: ApiContext): void {
  if (!installation.sandbox || !home) return;
  const read = async (): Promise<Captured> => {
    const json = await readFile(join(home, capturedFile), "utf8").catch(() => {
      throw new Refusal("not_found", "Nothing is being captured.", { fix: "Start it with: outbox up --sandbox" });
    });
    return JSON.parse(json);
  };

  app.get("/v1/sandbox", { schema: { summary: "The latest mail, texts and alarms that the sandbox caught" } }, read);
  app.get(
    "/v1/sandbox/mails/:id/html",
    { schema: { hide: true, params: z.object({ id: z.string() }) } },
    async ({ params }, reply) =>
      sendUntrustedHtml(reply, (await read()).mails.find(({ id }) => id === params.id)?.html ?? ""),
  );
}
