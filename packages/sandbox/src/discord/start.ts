import type { onRequestHookHandler } from "fastify";
import { createApp, listen } from "../http.ts";
import { storeUnlessFaulted } from "../script.ts";
import { askScript, scripted } from "../stand-in.ts";
import { sendError, sendFault } from "./faults.ts";
import { formErrors, payload } from "./payload.ts";
import { messageResource, snowflake, webhookResource } from "./resources.ts";
import type { DiscordOptions, DiscordStandIn, ReceivedPost } from "./types.ts";

interface Execute {
  Querystring: { wait?: string; thread_id?: string };
}

/** Starts a stand-in for one Discord webhook on loopback. */
export async function startDiscord(options: DiscordOptions = {}): Promise<DiscordStandIn> {
  const { id = "100000000000000001", token = "sandbox-".padEnd(68, "0") } = options;
  const standIn = scripted(options);
  const app = createApp();

  const onRequest: onRequestHookHandler = (request, reply, next) => {
    const given = request.params as { id: string; token: string };
    if (given.id !== id) sendError(reply, "unknownWebhook");
    else if (given.token !== token) sendError(reply, "invalidToken");
    else next();
  };

  for (const path of ["/api/webhooks/:id/:token", "/api/v10/webhooks/:id/:token"]) {
    app.get(path, { onRequest }, async (_request, reply) => {
      const fault = await askScript(standIn, { step: "get" });
      return fault ? sendFault(reply, fault) : webhookResource(id, token);
    });

    app.post<Execute>(path, { onRequest }, async (request, reply) => {
      const { data, error } = payload.safeParse(request.body ?? {});
      if (error) return sendError(reply, "invalidForm", formErrors(error));
      const at = new Date();
      const post: ReceivedPost = {
        id: snowflake(at),
        content: data.content ?? "",
        embeds: data.embeds ?? [],
        allowedMentions: data.allowed_mentions ?? undefined,
        threadId: request.query.thread_id,
        at,
      };
      if (post.content.trim() === "" && post.embeds.length === 0) return sendError(reply, "emptyMessage");

      const scriptedFault = await askScript(standIn, { step: "execute", post });
      const fault = await storeUnlessFaulted(standIn.received, post, scriptedFault, () =>
        askScript(standIn, { step: "stored", post }),
      );
      if (fault) return sendFault(reply, fault);
      return /^(true|1)$/i.test(request.query.wait ?? "") ? messageResource(id, post) : reply.code(204).send();
    });
  }

  const server = await listen(app, options.port);
  const apiUrl = `${server.url}/api`;
  return Object.assign(standIn, server, { url: `${apiUrl}/webhooks/${id}/${token}`, apiUrl, id, token });
}
