import { type Check, describeError, readDatabaseUrl, type Secret, SetupError, withDeadline } from "@outbox/core";
import { code } from "@outbox/core/health";
import type { Webhook } from "@outbox/core/settings";
import { connect, isPooled, requireSchema, type Sql } from "@outbox/db";
import { inspectDatabase } from "@outbox/db/setup";
import type { Context } from "../context.ts";
import { type Database, findDatabase } from "../database.ts";

export const patienceMs = 10_000;
const oldestPostgres = 13;

function failing(id: string, title: string, found: string, next: string): Check {
  return { id, status: "failing", title, found, next };
}

export async function checkDatabase(context: Context): Promise<Check> {
  const isPrivate = !readDatabaseUrl(context.env);
  let database: Database | undefined;
  let sql: Sql | undefined;
  try {
    database = await findDatabase(context);
    sql = connect(database.url, { name: "doctor", deadlineMs: patienceMs });
    return await judgeDatabase(context, sql, isPrivate);
  } catch (error) {
    const next =
      error instanceof SetupError
        ? `Put that right, then: ${code("outbox doctor")}`
        : isPrivate
          ? "Put that right, or set DATABASE_URL to use a server of your own."
          : "Check that Postgres runs, and the host, login and database in DATABASE_URL.";
    // The cluster's own errors end in the commands that install PostgreSQL, which must not be cut off.
    const [found = "", ...details] = ((error as Error).message || describeError(error)).split("\n");
    return { ...failing("database", "The database cannot be used", found, next), details };
  } finally {
    await sql?.end({ timeout: 0 });
    await database?.release();
  }
}

async function judgeDatabase({ env, sandbox }: Context, sql: Sql, isPrivate: boolean): Promise<Check> {
  const { major, installed, mayInstall } = await inspectDatabase(sql);
  if (major < oldestPostgres) throw new SetupError(`It is PostgreSQL ${major}. Use ${oldestPostgres} or later.`);
  if (installed) await requireSchema(sql, sandbox);
  else if (!mayInstall) {
    throw new SetupError("It has no outbox yet. To make one, the login needs CREATEROLE, and CREATE on the database.");
  }
  if (!env.secret("REDIS_URL") && (await isPooled(sql))) {
    throw new SetupError("It is behind a pooler, where BullMQ cannot run. Set REDIS_URL, or a direct DATABASE_URL.");
  }
  const schema = installed ? "with the schema in place" : `and ${code("outbox up")} will make the schema`;
  const title = `The ${isPrivate ? "private " : ""}database answers`;
  return { id: "database", status: "ok", title, found: `PostgreSQL ${major}, ${schema}.` };
}

export async function checkRedis(url: Secret | undefined): Promise<Check> {
  if (!url) return { id: "redis", status: "ok", title: "No Redis is needed: BullMQ runs on Postgres" };
  const { Redis } = await import("ioredis");
  const redis = new Redis(url.reveal(), { lazyConnect: true, retryStrategy: () => null });
  // The event has the cause, and the rejection only says that the connection closed.
  let cause: unknown;
  redis.on("error", (error) => {
    cause ??= error;
  });
  try {
    // BullMQ does all its work in scripts, which a restricted login may not be allowed.
    await withDeadline(
      redis.connect().then(() => redis.eval("return 1", 0)),
      patienceMs,
      "Redis",
    );
    return { id: "redis", status: "ok", title: "Redis answers" };
  } catch (error) {
    const next = "Check that Redis runs, and the host and password in REDIS_URL. Or unset it, to use Postgres.";
    return failing("redis", "Redis cannot be used", describeError(cause ?? error), next);
  } finally {
    redis.disconnect();
  }
}

/** Asks Discord about the webhook, which posts nothing. */
export async function checkWebhook(webhook: Webhook | undefined): Promise<Check> {
  const title = "Alarms would reach nobody";
  const make = "In Discord, copy a webhook's URL from a channel's Integrations, and set DISCORD_WEBHOOK_URL.";
  if (!webhook) return failing("webhook", title, "DISCORD_WEBHOOK_URL is not set.", make);
  const { origin, id, token } = webhook;
  const tryIt = `To post a test alarm: ${code("outbox watchdog --test")}`;
  try {
    const response = await fetch(`${origin}/api/v10/webhooks/${id}/${token.reveal()}`, {
      signal: AbortSignal.timeout(patienceMs),
    });
    if ([401, 404].includes(response.status)) {
      return failing("webhook", title, `Discord does not know the webhook (HTTP ${response.status}).`, make);
    }
    if (!response.ok) throw new Error(`Discord answered HTTP ${response.status}.`);
    if (Object(await response.json()).id !== id) throw new Error("The answer is not about that webhook.");
    return { id: "webhook", status: "ok", title: "Discord knows the webhook", next: tryIt };
  } catch (error) {
    const found = token.scrub(describeError((error as Error).cause ?? error));
    return failing("webhook", title, found, `Check the network, and the host in DISCORD_WEBHOOK_URL. ${tryIt}`);
  }
}
