import type { AddressInfo } from "node:net";
import staticFiles from "@fastify/static";
import swagger from "@fastify/swagger";
import {
  type ApiSettings,
  describeError,
  type Log,
  Refusal,
  type RunningService,
  type ServiceOptions,
  SetupError,
} from "@outbox/core";
import { openServiceDatabase, requireSchema, type ServiceDatabase } from "@outbox/db";
import fastify from "fastify";
import { jsonSchemaTransform, jsonSchemaTransformObject, type ZodTypeProvider } from "fastify-type-provider-zod";
import { requireCallers } from "./authenticate.ts";
import { BrowserGuard } from "./browser.ts";
import { addressFinder } from "./client-address.ts";
import type { ApiContext, App } from "./context.ts";
import { beatWhileListening } from "./heartbeat.ts";
import { readBodiesAsJson } from "./json-body.ts";
import { createLimits, defaultRates, type Rates } from "./limits.ts";
import { answerErrorsAsProblems, bodyLimitMb, sendProblem, toProblem, validateWithZod } from "./problems.ts";
import { assetFolder, consoleRoutes } from "./routes/console.ts";
import { draftRoutes } from "./routes/drafts.ts";
import { evidenceRoutes } from "./routes/evidence.ts";
import { incidentRoutes } from "./routes/incidents.ts";
import { ledgerRoutes } from "./routes/ledger/index.ts";
import { messageRoutes } from "./routes/messages.ts";
import { metricRoutes } from "./routes/metrics.ts";
import { monitorRoutes } from "./routes/monitors.ts";
import { operationRoutes } from "./routes/operations.ts";
import { pingRoutes } from "./routes/pings.ts";
import { policyRoutes } from "./routes/policy.ts";
import { reviewRoutes } from "./routes/review.ts";
import { sandboxRoutes } from "./routes/sandbox.ts";
import { sessionRoutes } from "./routes/session.ts";

const schemaCheckMs = 5000;

const routeSets = [
  draftRoutes,
  messageRoutes,
  reviewRoutes,
  policyRoutes,
  evidenceRoutes,
  ledgerRoutes,
  operationRoutes,
  monitorRoutes,
  pingRoutes,
  incidentRoutes,
  metricRoutes,
  sessionRoutes,
  consoleRoutes,
  sandboxRoutes,
];

export interface ApiOptions extends ApiSettings {
  home?: string;
  rates?: Partial<Rates>;
}

export interface RunningApi extends RunningService {
  url: string;
}

/** Starts the API. It holds a database login that can store drafts and operators' decisions, and no provider's credential. */
export async function startApi(
  options: ApiOptions,
  { databaseUrl, sandbox, log }: ServiceOptions,
): Promise<RunningApi> {
  const database = await openServiceDatabase(databaseUrl, sandbox, { name: "api", connections: 8 });
  const app = await buildApp(options, database, log);
  try {
    await app.listen({ host: options.host, port: options.port });
  } catch (cause) {
    await database.sql.end({ timeout: 0 });
    throw new SetupError(`The API cannot listen: ${describeError(cause)}. Check OUTBOX_HOST and OUTBOX_PORT.`, {
      cause,
    });
  }
  const url = localUrl(app.server.address() as AddressInfo);
  log.info({ url }, "api ready");

  let schemaCheck: NodeJS.Timeout | undefined;
  const failed = new Promise<Error>((resolve) => {
    schemaCheck = setInterval(() => {
      requireSchema(database.sql, sandbox).catch((error) => error instanceof SetupError && resolve(error));
    }, schemaCheckMs);
  });
  return {
    url,
    failed,
    stop: async () => {
      clearInterval(schemaCheck);
      // A connection that was busy when closing began would otherwise be kept alive, and hold it up.
      const reaper = setInterval(() => app.server.closeIdleConnections(), 20);
      await app.close();
      clearInterval(reaper);
      await database.sql.end({ timeout: 1 });
    },
  };
}

async function buildApp(options: ApiOptions, database: ServiceDatabase, log: Log): Promise<App> {
  const { id, sandbox } = database.installation;
  const app = fastify({
    bodyLimit: bodyLimitMb * 2 ** 20,
    requestTimeout: 120_000,
    // A mail address in a path can be longer than the default of 100.
    routerOptions: { maxParamLength: 1000 },
    frameworkErrors: (error, _request, reply) => {
      sendProblem(reply, toProblem(new Refusal("bad_request", describeError(error)), sandbox));
    },
  }).withTypeProvider<ZodTypeProvider>();
  const limits = await createLimits(app, { ...defaultRates, ...options.rates }, addressFinder(options));
  const context: ApiContext = { ...database, log, home: options.home, limits, browser: new BrowserGuard(options, id) };
  app.setValidatorCompiler(validateWithZod);
  // Answers are built by our own typed code, and checking each against its schema would only cost time.
  app.setSerializerCompiler(() => (data) => JSON.stringify(data));
  readBodiesAsJson(app);
  answerErrorsAsProblems(app, context);
  await app.register(staticFiles, { root: assetFolder, serve: false });
  requireCallers(app, context);

  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: { title: "Agent Outbox", version: "1" },
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      security: [{ token: [] }],
    },
    transform: jsonSchemaTransform,
    transformObject: jsonSchemaTransformObject,
  });
  app.get("/openapi.json", { config: { for: "anyone" }, schema: { hide: true } }, () => app.swagger());
  for (const routes of routeSets) routes(app, context);
  beatWhileListening(app, context);
  return app;
}

function localUrl({ address, family, port }: AddressInfo): string {
  const host = address === "0.0.0.0" || address === "::" ? "127.0.0.1" : family === "IPv6" ? `[${address}]` : address;
  return `http://${host}:${port}`;
}
