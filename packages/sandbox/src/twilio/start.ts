import type { FastifyReply } from "fastify";
import { createApp, listen } from "../http.ts";
import { storeUnlessFaulted } from "../script.ts";
import { specialEffects } from "../special-addresses.ts";
import { askScript, scripted } from "../stand-in.ts";
import { invalidRecipient, sendFault, twilioError } from "./faults.ts";
import { readText } from "./form.ts";
import { apiVersion, messageResource } from "./resource.ts";
import type { TwilioOptions, TwilioStandIn } from "./types.ts";

/** Starts a stand-in for Twilio's Messages API on loopback. Its `url` is the SDK's `client.api.baseUrl`. */
export async function startTwilio(options: TwilioOptions = {}): Promise<TwilioStandIn> {
  const { accountSid = "AC".padEnd(34, "0"), authToken = "sandbox-auth-token" } = options;
  const authorization = `Basic ${Buffer.from(`${accountSid}:${authToken}`).toString("base64")}`;
  const messagesPath = `/${apiVersion}/Accounts/${accountSid}/Messages`;
  const standIn = scripted(options);
  const effectOf = specialEffects(options);
  const app = createApp();

  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/x-www-form-urlencoded", { parseAs: "string" }, (_request, form, done) => {
    done(null, form);
  });
  app.setNotFoundHandler((_request, reply) => sendNotFound(reply));
  app.addHook("onRequest", (request, reply, next) => {
    if (request.headers.authorization === authorization) next();
    else sendFault(reply, twilioError(401, 20003, "Authenticate"));
  });

  app.post<{ Body: string | undefined }>(`${messagesPath}.json`, async (request, reply) => {
    const text = readText(new URLSearchParams(request.body));
    if ("kind" in text) return sendFault(reply, text);
    const scriptedFault = await askScript(standIn, { step: "create", text });
    const effect = scriptedFault ? undefined : effectOf(text.to);
    if (effect === "refuse") return sendFault(reply, invalidRecipient(text.to));
    if (effect === "defer") return sendFault(reply, { kind: "rate-limit" });

    const fault = await storeUnlessFaulted(standIn.received, text, scriptedFault, () =>
      askScript(standIn, { step: "stored", text }),
    );
    if (fault) return sendFault(reply, fault);
    if (effect === "hang") return sendFault(reply, { kind: "hang" });
    return reply.code(201).send(messageResource(accountSid, text, text.messagingServiceSid ? "accepted" : "queued"));
  });

  app.get<{ Params: { sid: string } }>(`${messagesPath}/:sid.json`, async (request, reply) => {
    const { sid } = request.params;
    const fault = await askScript(standIn, { step: "fetch", sid });
    if (fault) return sendFault(reply, fault);
    const text = standIn.received.all.findLast((candidate) => candidate.sid === sid);
    return text ? messageResource(accountSid, text, "sent") : sendNotFound(reply);
  });

  return Object.assign(standIn, await listen(app, options.port), { accountSid, authToken });
}

function sendNotFound(reply: FastifyReply): FastifyReply {
  return sendFault(reply, twilioError(404, 20404, `The requested resource ${reply.request.url} was not found`));
}
