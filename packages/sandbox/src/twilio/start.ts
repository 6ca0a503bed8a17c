import type { FastifyReply } from "fastify";
import { createApp, listen } from "../http.ts";
import { storeUnlessFaulted } from "../script.ts";
import { specialEffects } from "../special-addresses.ts";
import { askScript, scripted } from "../stand-in.ts";
import { callBack } from "./callback.ts";
import { invalidRecipient, sendFault, twilioError } from "./faults.ts";
import { readText } from "./form.ts";
import { type ListQuery, listPage } from "./list.ts";
import { apiVersion, messageResource } from "./resource.ts";
import type { CallbackOptions, Progress, ReceivedText, TwilioOptions, TwilioStandIn } from "./types.ts";

/** Starts a stand-in for Twilio's Messages API on loopback. Its `url` is the SDK's `client.api.baseUrl`. */
export async function startTwilio(options: TwilioOptions = {}): Promise<TwilioStandIn> {
  const { accountSid = "AC".padEnd(34, "0"), authToken = "sandbox-auth-token", apiKey, delivers = false } = options;
  const authorizations = [`${accountSid}:${authToken}`, ...(apiKey ? [`${apiKey.sid}:${apiKey.secret}`] : [])].map(
    (login) => `Basic ${Buffer.from(login).toString("base64")}`,
  );
  const messagesPath = `/${apiVersion}/Accounts/${accountSid}/Messages`;
  const standIn = scripted(options);
  const effectOf = specialEffects(options);
  const advanced = new WeakMap<ReceivedText, Progress>();
  const progressOf = (text: ReceivedText): Progress =>
    advanced.get(text) ?? { status: delivers ? "delivered" : "queued" };
  const resource = (text: ReceivedText): object => messageResource(accountSid, text, progressOf(text));
  const controls = {
    advance: (text: ReceivedText, progress: Progress): void => void advanced.set(text, progress),
    callBack: (text: ReceivedText, progress: Progress, how: CallbackOptions = {}): Promise<number | undefined> =>
      callBack(accountSid, text, progress, { authToken, ...how }),
  };
  const app = createApp();

  app.removeAllContentTypeParsers();
  app.addContentTypeParser("application/x-www-form-urlencoded", { parseAs: "string" }, (_request, form, done) => {
    done(null, form);
  });
  app.setNotFoundHandler((_request, reply) => sendNotFound(reply));
  app.addHook("onRequest", (request, reply, next) => {
    if (authorizations.includes(request.headers.authorization ?? "")) next();
    else sendFault(reply, twilioError(401, 20003, "Authenticate"));
  });

  app.post<{ Body: string | undefined }>(`${messagesPath}.json`, async (request, reply) => {
    const text = readText(new URLSearchParams(request.body));
    if ("kind" in text) return sendFault(reply, text);
    const scriptedFault = await askScript(standIn, { step: "create", text });
    const effect = scriptedFault ? undefined : effectOf(text.to);
    if (effect === "refuse") return sendFault(reply, invalidRecipient(text.to));
    if (effect === "defer") return sendFault(reply, { kind: "rate-limit" });
    if (effect === "bounce") advanced.set(text, { status: "undelivered", errorCode: 30003 });

    const fault = await storeUnlessFaulted(standIn.received, text, scriptedFault, () =>
      askScript(standIn, { step: "stored", text }),
    );
    // As at Twilio, a callback that cannot be delivered is dropped.
    if (delivers && (!scriptedFault || scriptedFault.store)) controls.callBack(text, progressOf(text)).catch(() => {});
    if (fault) return sendFault(reply, fault);
    if (effect === "hang") return sendFault(reply, { kind: "hang" });
    const status = text.messagingServiceSid ? "accepted" : "queued";
    return reply.code(201).send(messageResource(accountSid, text, { status }));
  });

  app.get<{ Querystring: ListQuery }>(`${messagesPath}.json`, async (request, reply) => {
    const fault = await askScript(standIn, { step: "list" });
    if (fault) return sendFault(reply, fault);
    return listPage(`${messagesPath}.json`, standIn.received.all, request.query, resource);
  });

  app.get<{ Params: { sid: string } }>(`${messagesPath}/:sid.json`, async (request, reply) => {
    const { sid } = request.params;
    const fault = await askScript(standIn, { step: "fetch", sid });
    if (fault) return sendFault(reply, fault);
    const text = standIn.received.all.findLast((candidate) => candidate.sid === sid);
    return text ? resource(text) : sendNotFound(reply);
  });

  return Object.assign(standIn, await listen(app, options.port), { accountSid, authToken }, controls);
}

function sendNotFound(reply: FastifyReply): FastifyReply {
  return sendFault(reply, twilioError(404, 20404, `The requested resource ${reply.request.url} was not found`));
}
