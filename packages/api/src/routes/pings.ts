import type { Readable } from "node:stream";
import { defaultSchedule, type Ping, slugPattern } from "@outbox/core/monitors";
import { findPinger, findPingTarget, recordPing, saveMonitor } from "@outbox/db/monitors";
import type { FastifyRequest } from "fastify";
import { z } from "zod";
import type { ApiContext, App } from "../context.ts";

type PingRequest = FastifyRequest<{ Params: { "*": string }; Querystring: { rid?: unknown; create?: unknown } }>;

const keptBytes = 10_000;
const pingPath = /^([^/]+)\/([^/]+)(?:\/(start|fail|log|\d+))?\/?$/;
const runIdSchema = z.guid().optional();

const schema = {
  summary: "Report to a monitor: /ping/KEY/SLUG, then /start, /fail, /log, an exit status, or nothing for success",
  description: "Answers in plain text, as Healthchecks.io does. Takes ?rid=UUID and ?create=1.",
  security: [],
};

/** The paths, statuses and words are those of Healthchecks.io's pinging API, so that its clients work unchanged. */
export function pingRoutes(app: App, { sql }: ApiContext): void {
  async function answer({ params, query, raw }: PingRequest): Promise<[status: number, text: string]> {
    const [, key, slug, signal] = pingPath.exec(params["*"]) ?? [];
    if (!key || !slug || !slugPattern.test(slug) || Number(signal) > 255) return [400, "invalid url format"];
    const runId = runIdSchema.safeParse(query.rid);
    if (!runId.success) return [400, "invalid uuid format"];

    const agentId = await findPinger(sql, key);
    if (agentId === undefined) return [404, "not found"];
    let target = await findPingTarget(sql, agentId, slug);
    let created = false;
    if (!target && query.create === "1") {
      created = await saveMonitor(sql, agentId, slug, defaultSchedule, false);
      target = await findPingTarget(sql, agentId, slug);
    }
    if (!target) return [404, "not found"];
    await recordPing(sql, target, { ...readSignal(signal), runId: runId.data ?? null, body: await readStart(raw) });
    return created ? [201, "Created"] : [200, "OK"];
  }

  app.register(async (pings) => {
    // A job's output comes under any label or none, and is read only once the key is known.
    pings.addHook("onRequest", async ({ raw }) => {
      raw.headers["content-type"] = "application/octet-stream";
    });
    pings.addContentTypeParser("application/octet-stream", (_request, _payload, done) => done(null));
    pings.route({
      method: ["GET", "HEAD", "POST", "PUT"],
      url: "/ping/*",
      config: { for: "anyone" },
      schema,
      handler: async (request: PingRequest, reply) => {
        const [status, text] = await answer(request);
        return reply
          .code(status)
          .headers({ "ping-body-limit": keptBytes, "access-control-allow-origin": "*", "cache-control": "no-store" })
          .send(text);
      },
    });
  });
}

function readSignal(signal = "success"): Pick<Ping, "kind" | "exitCode"> {
  const exitCode = Number(signal);
  if (Number.isNaN(exitCode)) return { kind: signal as Ping["kind"], exitCode: null };
  return { kind: exitCode === 0 ? "success" : "fail", exitCode };
}

/** A long log is clipped, never refused: the ping matters more than its body. */
async function readStart(body: Readable): Promise<string | null> {
  let kept = Buffer.alloc(0);
  for await (const chunk of body) if (kept.length < keptBytes) kept = Buffer.concat([kept, chunk]);
  // Postgres cannot store a NUL.
  return kept.toString("utf8", 0, keptBytes).replaceAll("\0", "\ufffd") || null;
}
